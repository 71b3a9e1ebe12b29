gputap_folder(export gputap_model)

gputap_folder(record gputap_model)

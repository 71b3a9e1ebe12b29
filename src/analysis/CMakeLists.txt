gputap_folder(analysis gputap_model)

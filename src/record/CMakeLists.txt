gputap_folder(record USES gputap_model)

gputap_folder(analysis USES gputap_model)

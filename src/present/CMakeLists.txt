gputap_folder(present USES gputap_analysis)

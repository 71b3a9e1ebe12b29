gputap_folder(present USES gputap_analysis gputap_att)

gputap_folder(model USES gputap_apigen gputap_trace)

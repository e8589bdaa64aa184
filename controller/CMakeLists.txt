seda_module(controller)

seda_program(example_hello SOURCES hello.cpp LINK seda::stages)
seda_program(example_orders SOURCES orders.cpp LINK seda::stages)
seda_program(example_convert_log SOURCES convert_log.cpp LINK seda::builtin)
seda_program(example_custom_type SOURCES custom_type.cpp LINK seda::cli)

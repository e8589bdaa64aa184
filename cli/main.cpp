#include "seda/cli/cli.hpp"

int main(int argc, char** argv) { return seda::cli::main(argc, argv); }

#include "seda/cli/cli.hpp"

// jemalloc reads this. With one arena, memory that one stage frees is at hand for the stage before
// it.
extern "C" const char* const malloc_conf = "narenas:1";

int main(int argc, char** argv) { return seda::cli::main(argc, argv); }

#include "seda/cli/cli.hpp"

// Options for jemalloc. With one arena, memory that a stage frees can be reused at once by the
// stage that feeds it.
extern "C" const char* const malloc_conf = "narenas:1";

int main(int argc, char** argv) { return seda::cli::main(argc, argv); }

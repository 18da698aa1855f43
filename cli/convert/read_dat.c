/* fxtprof-read-dat: see formats/import/reader_program.h. */
#include "formats/dat/reader.h"
#include "formats/import/reader_program.h"

int main(int argc, char **argv)
{
    return reader_program_main(argc, argv, dat_read);
}

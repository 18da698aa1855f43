/* The message of a failed dlopen outlasts a module that libc loads for itself. */
#include <dlfcn.h>
#include <iconv.h>
#include <string.h>

#include "../expect.h"

int main(void)
{
    EXPECT(!dlopen("missing.so", RTLD_LAZY));
    EXPECT(iconv_open("ISO-8859-2", "UTF-8") != (iconv_t)-1);
    const char *message = dlerror();
    EXPECT(message && strstr(message, "missing.so"));
    return puts("kept") < 0;
}

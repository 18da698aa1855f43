/* Reads a module from its ELF file, and refuses those that must never be patched. */
#ifndef PLANNER_INPUT_ELF_MODULE_H
#define PLANNER_INPUT_ELF_MODULE_H

#include "planner/input/module_code.h"

/* The image must outlive the result, which is for module_code_free. Fails as plan_new does. */
struct module_code *elf_module_read(const struct elf_image *image, GError **error);

#endif

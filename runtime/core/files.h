/* Files that the runtime leaves for people. */
#ifndef AGATE_CORE_FILES_H
#define AGATE_CORE_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Makes the folders that lead to a file. It changes `path`, and changes it back. */
void make_folders(char *path);

/* Writes `folder`/`name`, making the folder. False leaves the cause in errno. */
bool write_into_folder(const char *folder, const char *name, const void *bytes, size_t size);

#endif

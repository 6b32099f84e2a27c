/* Writes a build's output for the harness from inside Wine, where the locks of Windows bind. Each request on stdin is
 * three texts, a verb and two paths, each ended by a zero. Its answer on stdout is the Windows error, in 4 bytes. */
#include <stdlib.h>
#include <string.h>

#include "swapgate_wine.h"

enum { TEXT_BYTES = 4096, GUID_BYTES = 16 };

static HANDLE held = INVALID_HANDLE_VALUE;

static DWORD error_unless(BOOL has_worked) { return has_worked ? ERROR_SUCCESS : GetLastError(); }

static DWORD let_go(void) {
  if (held != INVALID_HANDLE_VALUE) CloseHandle(held);
  held = INVALID_HANDLE_VALUE;
  return ERROR_SUCCESS;
}

static DWORD hold(const wchar_t* file, DWORD access, DWORD sharing) {
  let_go();
  held = CreateFileW(file, access, sharing, NULL, OPEN_EXISTING, 0, NULL);
  return error_unless(held != INVALID_HANDLE_VALUE);
}

/* A PDB belongs to the DLL whose GUID it holds. Its own lies whole in one block of the file. */
static BOOL holds_guid(const char* hex) {
  char guid[GUID_BYTES];
  for (size_t at = 0; at < GUID_BYTES; ++at)
    guid[at] = (char)strtol((char[]){hex[2 * at], hex[(2 * at) + 1], 0}, NULL, 16);
  char block[1 << 16];
  for (DWORD size = 0; ReadFile(held, block, sizeof block, &size, NULL) && size > 0;) {
    for (DWORD at = 0; at + GUID_BYTES <= size; ++at) {
      if (memcmp(block + at, guid, GUID_BYTES) == 0) return TRUE;
    }
  }
  return FALSE;
}

/* As a debugger does: others may only read it. */
static DWORD hold_symbols(const wchar_t* file, const char* guid) {
  const DWORD error = hold(file, GENERIC_READ, FILE_SHARE_READ);
  if (error != ERROR_SUCCESS || holds_guid(guid)) return error;
  let_go();
  return ERROR_INVALID_DATA;
}

static DWORD obey(const char* verb, const wchar_t* file, const char* other) {
  if (strcmp(verb, "let-go") == 0) return let_go();
  if (strcmp(verb, "hold") == 0) return hold(file, GENERIC_READ | GENERIC_WRITE, 0);
  if (strcmp(verb, "hold-symbols") == 0) return hold_symbols(file, other);
  if (strcmp(verb, "protect") == 0) return error_unless(SetFileAttributesW(file, FILE_ATTRIBUTE_READONLY));
  const DWORD attributes = GetFileAttributesW(file);
  if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_READONLY) != 0)
    SetFileAttributesW(file, FILE_ATTRIBUTE_NORMAL);
  if (strcmp(verb, "delete") == 0) return attributes == INVALID_FILE_ATTRIBUTES ? 0 : error_unless(DeleteFileW(file));
  const swg_wide_text source = swg_wide(other);
  if (strcmp(verb, "rename") == 0) return error_unless(MoveFileExW(source.text, file, MOVEFILE_REPLACE_EXISTING));
  if (strcmp(verb, "overwrite") == 0) return error_unless(CopyFileW(source.text, file, FALSE));
  return ERROR_INVALID_FUNCTION;
}

static BOOL read_text(char* text) {
  DWORD count = 0;
  for (size_t size = 0; size < TEXT_BYTES; ++size) {
    if (!ReadFile(GetStdHandle(STD_INPUT_HANDLE), text + size, 1, &count, NULL) || count == 0) return FALSE;
    if (text[size] == '\0') return TRUE;
  }
  return FALSE;
}

int main(void) {
  char verb[TEXT_BYTES];
  char file[TEXT_BYTES];
  char other[TEXT_BYTES];
  while (read_text(verb) && read_text(file) && read_text(other)) {
    const swg_wide_text path = swg_wide(file);
    const DWORD error = obey(verb, path.text, other);
    DWORD count = 0;
    if (!WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), &error, sizeof error, &count, NULL)) return 1;
  }
  return 0;
}

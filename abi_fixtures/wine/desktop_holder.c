/* The first program of a run. Wine starts its services and its desktop for whoever needs them first, and those would
 * end with that one's scenario. This leaves a copy of itself that keeps them, and returns once they are up. */
#include <windows.h>

int main(int count, char** arguments) {
  (void)arguments;
  HANDLE is_up = CreateEventW(NULL, TRUE, FALSE, L"swapgate-desktop");
  if (count > 1) {
    GetDesktopWindow();
    SetEvent(is_up);
    Sleep(INFINITE);
  }
  wchar_t program[4096];
  wchar_t command[] = L"desktop_holder.exe stay";
  STARTUPINFOW startup = {.cb = sizeof startup};
  PROCESS_INFORMATION copy;
  GetModuleFileNameW(NULL, program, ARRAYSIZE(program));
  if (!CreateProcessW(program, command, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &copy)) return 1;
  return WaitForMultipleObjects(2, (HANDLE[]){is_up, copy.hProcess}, FALSE, INFINITE) == WAIT_OBJECT_0 ? 0 : 1;
}

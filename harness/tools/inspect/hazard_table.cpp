// The calls whose effect outlasts a module on Linux.
#include "image/thread_calls.hpp"
#include "tools/inspect/hazards.hpp"

namespace swapgate::harness {
namespace {

Hazard kept_callback(std::vector<std::string_view> calls, std::string_view undone_by = {}) {
  return {.rule = "process-hook",
          .calls = std::move(calls),
          .deed = "gives a library a callback",
          .risk = "if that library stays loaded, it still calls it after the unload",
          .cure = "take the callback back before the unload, and set it again after the load",
          .needs_lasting_library = true,
          .undone_by = undone_by};
}

Hazard global_locale(std::string_view call, std::string_view adds_facet) {
  return {.rule = "process-hook",
          .calls = {call},
          .deed = "sets a global locale that may have a facet of its own",
          .risk = "each new stream still calls the facet after the unload",
          .cure = "restore the earlier locale before the unload",
          .only_with = adds_facet};
}

}  // namespace

bool Hazard::may_apply_to(const LibraryFile& file) const {
  const SymbolTable& imports = file.facts().imports;
  return (only_with.empty() || imports.contains(only_with)) && (undone_by.empty() || !imports.contains(undone_by));
}

std::span<const Hazard> hazards() {
  static const std::vector<Hazard> rows{
      {.rule = "thread-local-destructor",
       .calls = {"__cxa_thread_atexit", "__cxa_thread_atexit_impl"},
       .deed = "registers a thread_local destructor",
       .risk = "once a thread has touched the variable, the image stays loaded until that thread ends",
       .cure = "give the thread_local a trivial type, or keep the object in the state"},
      {.rule = "key-destructor",
       .calls = calls_with(ThreadEffect::creates_key),
       .deed = "creates a pthread key",
       .risk = "a destructor of it would be called at thread exit, after the unload",
       .cure = "call pthread_key_delete before the unload"},
      {.rule = "thread",
       .calls = calls_with(ThreadEffect::starts_thread),
       .deed = "starts a thread",
       .risk = "one that still runs at the unload crashes",
       .cure = "join it before the unload, or use the host's threads"},
      {.rule = "thread",
       .calls = {"os.linux.clone", "os.linux.x86_64.clone"},  // Zig's, where it is not linked with the C library.
       .deed = "starts a thread",
       .risk = "one that still runs at the unload crashes",
       .cure = "join it before the unload, or use the host's threads"},
      {.rule = "exit-handler",
       .calls = {"atexit", "at_quick_exit"},
       .deed = "registers an exit handler",
       .risk = "the unload runs or drops it, so it is not called at exit",
       .cure = "do that work where the instance is destroyed"},
      {.rule = "exit-handler",
       .calls = {"on_exit", "_ZSt13set_terminatePFvvE"},
       .deed = "registers an exit handler",
       .risk = "it stays registered after the unload",
       .cure = "leave such handlers to the host"},
      {.rule = "signal-handler",
       .calls = {"signal", "sigaction", "sigset", "bsd_signal", "__sysv_signal", "sysv_signal"},
       .deed = "may install a signal handler",
       .risk = "it stays installed after the unload",
       .cure = "restore the earlier handler before the unload, or leave signals to the host"},
      {.rule = "process-hook",
       .calls = {"putenv"},
       .deed = "passes a string to putenv",
       .risk = "the environment keeps the pointer, and getenv crashes once the string is unloaded",
       .cure = "call setenv, which copies it"},
      {.rule = "process-hook",
       .calls = {"openlog"},
       .deed = "calls openlog",
       .risk = "the C library keeps the pointer to the name, and syslog crashes once that is unloaded",
       .cure = "call closelog before the unload, or leave openlog to the host"},
      {.rule = "process-hook",
       .calls = {"_ZSt15set_new_handlerPFvvE", "_ZSt14set_unexpectedPFvvE"},
       .deed = "calls std::set_new_handler or set_unexpected",
       .risk = "the handler stays installed after the unload",
       .cure = "restore the earlier handler before the unload, or leave it to the host"},
      {.rule = "process-hook",
       .calls = {"sigaltstack"},
       .deed = "calls sigaltstack",
       .risk = "the thread keeps that stack after the unload",
       .cure = "restore the earlier stack before the unload, or leave signals to the host"},
      {.rule = "process-hook",
       .calls = {"setvbuf", "setbuf", "setbuffer", "initstate", "setstate"},
       .deed = "may hand a static buffer to setvbuf, setbuf or initstate",
       .risk = "the C library goes on writing to it after the unload",
       .cure = "take the buffer from the heap, or take it back before the unload",
       .needs_static_buffer = true},
      {.rule = "process-hook",
       .calls = {"_ZNSt3pmr20set_default_resourceEPNS_15memory_resourceE",
                 "_ZNSt3__13pmr20set_default_resourceEPNS0_15memory_resourceE", "register_printf_specifier",
                 "register_printf_function", "fopencookie"},
       .deed = "gives the runtime a memory resource, a printf handler or a cookie stream",
       .risk = "its functions are still called after the unload",
       .cure = "take it back before the unload, or leave it to the host"},
      {.rule = "process-hook",
       .calls = {"_ZNSt9basic_iosIcSt11char_traitsIcEE5rdbufEPSt15basic_streambufIcS1_E"},
       .deed = "redirects a stream with rdbuf",
       .risk = "std::cout and its like keep the buffer after the unload",
       .cure = "restore the earlier buffer before the unload"},
      global_locale("_ZNSt6locale6globalERKS_", "_ZNSt6locale5_Impl16_M_install_facetEPKNS_2idEPKNS_5facetE"),
      global_locale("_ZNSt3__16locale6globalERKS0_", "_ZNSt3__16locale14__install_ctorERKS0_PNS0_5facetEl"),  // libc++
      {.rule = "process-hook",
       .calls = {"timer_create"},
       .deed = "creates a timer",
       .risk = "one with a callback still calls it after the unload",
       .cure = "call timer_delete before the unload"},
      kept_callback({"SetTraceLogCallback",        "SetAudioStreamCallback",   "SetLoadFileDataCallback",
                     "SetLoadFileTextCallback",    "SetSaveFileDataCallback",  "SetSaveFileTextCallback",
                     "SDL_LogSetOutputFunction",   "SDL_SetLogOutputFunction", "SDL_SetEventFilter",
                     "SDL_SetAssertionHandler",    "SDL_SetMemoryFunctions",   "glfwSetErrorCallback",
                     "glfwSetKeyCallback",         "glfwSetCharCallback",      "glfwSetCursorPosCallback",
                     "glfwSetMouseButtonCallback", "glfwSetScrollCallback",    "glfwSetFramebufferSizeCallback",
                     "glfwSetWindowSizeCallback",  "glDebugMessageCallback",   "XSetErrorHandler",
                     "g_log_set_default_handler"}),
      kept_callback({"AttachAudioStreamProcessor"}, "DetachAudioStreamProcessor"),
      kept_callback({"AttachAudioMixedProcessor"}, "DetachAudioMixedProcessor"),
      kept_callback({"SDL_AddTimer"}, "SDL_RemoveTimer"),
      kept_callback({"g_log_set_handler"}, "g_log_remove_handler"),
      {.rule = "lasting-registration",
       .calls = {"g_type_register_static", "g_type_register_static_simple", "g_enum_register_static",
                 "g_flags_register_static", "g_boxed_type_register_static"},
       .deed = "registers a static GObject type",
       .risk = "GLib never forgets one, and refuses the next generation's",
       .cure = "register it with a GTypeModule, or in a library that stays loaded"},
      {.rule = "lasting-registration",
       .calls = {"_ZN6google8protobuf8internal20AddDescriptorsRunnerC1EPKNS1_15DescriptorTableE",
                 "_ZN6google8protobuf8internal14AddDescriptorsEPKNS1_15DescriptorTableE",
                 "_ZN6google8protobuf14DescriptorPool24InternalAddGeneratedFileEPKvi"},
       .deed = "registers a .proto file",
       .risk = "libprotobuf never forgets one, and aborts when the next generation registers it again",
       .cure = "put the generated code in a library that stays loaded, or generate it for the lite runtime"},
  };
  return rows;
}

}  // namespace swapgate::harness

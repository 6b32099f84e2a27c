#include "window.hpp"

std::unique_ptr<Window> Window::open() { return nullptr; }

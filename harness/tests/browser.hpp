// Opens the program's pages in headless Chromium, for which no host exists.
#pragma once

#include "workshop.hpp"

namespace swapgate::harness {

class Browser : public Workshop {
 protected:
  // What a JavaScript expression comes to once the page has run, after every error and request that the page made.
  std::string evaluate(const std::string& page, const std::string& expression) {
    std::string html = read_bytes(scratch / page);
    html.insert(html.find("<title>"),
                R"(<meta http-equiv="Content-Security-Policy" content="default-src 'unsafe-inline'">
      <script>onerror = console.log; onsecuritypolicyviolation = ({blockedURI}) => console.log(blockedURI)</script>)");
    scratch.write("probe.html", concat(html, "<script>console.log(", expression, ")</script>"));
    shell(R"sh(chromium --headless --no-sandbox --disable-gpu --disable-background-networking --enable-logging=stderr \
      --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile --window-size=1280,1000 --dump-dom probe.html \
      2>&1 >/dev/null | sed -n 's/.*:CONSOLE[^"]*"\(.*\)", source: .*/\1/p' | head -c -1)sh");
    return output;
  }
};

}  // namespace swapgate::harness

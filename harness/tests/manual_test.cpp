// The examples of the pages on subjects, the protocol, scenarios and rules.
#include "manual_page.hpp"

namespace swapgate::harness {
namespace {

class Manual : public ManualPage {
 protected:
  void follow_page(const std::string& name) { follow(page(name), own_cache); }

  void follow_section(const std::string& name, const std::string& heading) {
    const std::string text = page(name);
    const std::size_t start = text.find("## " + heading);
    ASSERT_NE(start, std::string::npos) << name << " lacks " << heading;
    follow(text.substr(start, text.find("\n## ", start) - start), own_cache);
  }

 private:
  static constexpr const char* own_cache = "export XDG_CACHE_HOME=$PWD/cache";
};

TEST_F(Manual, TheSmallestSubjectWorksWithEitherAdapter) {
  follow_section("subjects.md", "The smallest subject");
  follow_section("protocol.md", "An adapter in Python");
  EXPECT_THAT(output, HasSubstr("1 passed"));
}

TEST_F(Manual, ItsScenariosPassOnTheHostCore) {
  follow_page("scenarios.md");
  EXPECT_THAT(output, HasSubstr("4 passed"));
}

TEST_F(Manual, ABrokenRuleIsPrintedAsShown) { follow_page("rules.md"); }

}  // namespace
}  // namespace swapgate::harness

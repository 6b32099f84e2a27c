// The files that are mapped: they keep their content, and they go when their generation has retired.
#include "oracle/checker.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t usual_resident_cap = 64;

class Images {
 public:
  Images(const Evidence& evidence, Verdicts& verdicts) : evidence_(evidence), verdicts_(verdicts) {}

  void on(const Witnessed& seen) {
    if (seen.event == "frame") running_image_ = seen.image;
    if (seen.event == "loaded") ++loads_[seen.process];
  }

  void on(const Acted& act) {
    if (act.deed == Acted::Deed::damaged) damaged_.insert(act.generation);
  }

  void on(const Noticed& notice) {
    if (notice.topic == "resident") reported_ += notice.text + "\n";
  }

  void on(const Sampled& sample) {
    for (const MappedImage& image : sample.images) {
      if (!damaged_.contains(image.generation)) check_file(image);
    }
    if (sample.moment == Sampled::Moment::settled && loads_[sample.host] > 1) check_released(sample);
  }

 private:
  void check_file(const MappedImage& image) {
    const std::string name = label(evidence_, image.generation);
    if (evidence_.has_store) {
      verdicts_.require(Rule::lease_kept, !image.digest.empty(), "{} was collected while process {} had it loaded",
                        name, image.process);
    }
    if (image.digest.empty()) return;
    const auto [first, is_new] = digests_.emplace(image.image, image.digest);
    if (!is_new)
      verdicts_.require(Rule::generation_immutable, first->second == image.digest,
                        "{} changed while it was loaded as {}", image.path, name);
  }

  void check_released(const Sampled& sample) {
    std::size_t resident = 0;
    if (std::ranges::count(sample.images, running_image_, &MappedImage::image) == 0)
      return;  // Then the sample is blind.
    verdicts_.checked(Rule::image_released);
    for (const MappedImage& image : sample.images) {
      if (image.process != sample.host || image.image == running_image_) continue;
      ++resident;
      verdicts_.require(
          Rule::image_released, contains(reported_, image.path),
          "{} has retired but is still mapped, with no `resident` notice; `swapgate inspect` shows what keeps a module",
          label(evidence_, image.generation));
    }
    const auto setting = evidence_.scenario.settings.find("resident_image_cap");
    const auto cap =
        setting != evidence_.scenario.settings.end() ? static_cast<std::size_t>(setting->second) : usual_resident_cap;
    verdicts_.require(Rule::image_released, resident <= cap, "{} retired images are mapped; the cap is {}", resident,
                      cap);
  }

  const Evidence& evidence_;
  Verdicts& verdicts_;
  std::uint64_t running_image_ = 0;
  std::map<int, int> loads_;
  std::map<std::uint64_t, std::string> digests_;
  std::set<int> damaged_;
  std::string reported_;
};

}  // namespace

void check_images(const Evidence& evidence, std::size_t play, Verdicts& verdicts) {
  verdicts.walk(evidence, play, Images(evidence, verdicts));
}

}  // namespace swapgate::harness

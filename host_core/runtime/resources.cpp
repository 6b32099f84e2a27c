#include "resources.hpp"

#include <algorithm>

#include "support/invariant.hpp"

namespace swapgate {

Resource* Resources::find(std::uint64_t id) {
  const auto found = resources_.find(id);
  return found != resources_.end() ? &found->second : nullptr;
}

void Resources::create(const ResourceRecipe& recipe) {
  Resource resource{{recipe.start.begin(), recipe.start.end()},
                    {std::calloc(std::max<std::size_t>(recipe.size, 1), 1), std::free},
                    {},
                    1};
  if (!resource.block) throw std::bad_alloc();
  resource.bytes = {static_cast<std::byte*>(resource.block.get()), recipe.size};
  std::ranges::copy(recipe.start, resource.bytes.begin());
  resources_.emplace(recipe.id, std::move(resource));
}

void Resources::release(std::uint64_t id) noexcept {
  Resource* resource = find(id);
  invariant(resource != nullptr, "a resource lives while it is held");
  if (--resource->holders == 0) resources_.erase(id);
}

std::vector<ResourceRecipe> Resources::recipes() const {
  std::vector<ResourceRecipe> recipes;
  recipes.reserve(resources_.size());
  for (const auto& [id, resource] : resources_) recipes.push_back({id, resource.bytes.size(), resource.recipe});
  return recipes;
}

void Resources::note_change(std::uint64_t id, Resource& resource) noexcept {
  if (std::exchange(resource.listed, true)) return;
  const std::uint64_t position = page_.changed_resource_count++;
  if (position < page_.changed_resources.size()) page_.changed_resources[position] = id;
}

void Resources::note_checkpoint() noexcept {
  page_.changed_resource_count = 0;
  for (auto& [id, resource] : resources_) {
    resource.listed = false;
    if (resource.written) note_change(id, resource);
  }
}

}  // namespace swapgate

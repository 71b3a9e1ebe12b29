#include "inject/values/claims.h"

#include "inject/core/containers.h"
#include "inject/values/device.h"

namespace gputap::inject {
namespace {

constexpr Word max_claim_wait_seconds = 10;

struct Claim {
  const void* owner;
  pthread_t thread;
  wire::Region region;
};

constinit pthread_mutex_t claims_mutex = PTHREAD_MUTEX_INITIALIZER;
constinit Array<Claim> claims;

bool is_claimed_elsewhere(const wire::Region& region) {
  return std::any_of(claims.begin(), claims.end(), [&](const Claim& other) {
    return other.region.memory == region.memory &&
           pthread_equal(other.thread, pthread_self()) == 0 &&
           other.region.offset < region.offset + region.size &&
           region.offset < other.region.offset + other.region.size;
  });
}

}  // namespace

void claim(const void* owner, std::span<const wire::Region> regions) {
  wait_at_most(max_claim_wait_seconds, [&] {
    const Lock lock(claims_mutex);
    if (std::ranges::any_of(regions, is_claimed_elsewhere)) return false;
    for (const wire::Region& region : regions) {
      // Kernels of one module that run side by side on purpose would all wait for its variables.
      if (region.kind != wire::Region::Kind::variable)
        claims.append({owner, pthread_self(), region});
    }
    return true;
  });
}

void release_claims(const void* owner) {
  const Lock lock(claims_mutex);
  const auto is_owned = [owner](const Claim& each) { return each.owner == owner; };
  claims.resize(std::remove_if(claims.begin(), claims.end(), is_owned) - claims.begin());
}

}  // namespace gputap::inject

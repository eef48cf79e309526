//===- ChooseLayouts.cpp - The cheapest layouts for related tiles ---------===//
//
// The cohorts of the highest rank choose first. A choice passes down to the
// results of reductions and the sources of broadcasts, which need exactly the
// derived layout.
//
// Across a shape op, a layout can pass in either direction, or not at all. So
// the cohorts that shape ops connect choose together: each candidate of each
// one is carried to the others, wherever that beats converting, and the plan
// with the least total cost wins. That is how a load gets the layout in which
// a later reshape and reduction need no workgroup memory.
//
//===----------------------------------------------------------------------===//

#include "Layouts/ChooseLayouts.h"

#include "Layouts/Candidates.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::tile;

/// The search is quadratic in this. Cohorts further away choose afterwards.
constexpr size_t kMostCohortsAtOnce = 8;

static bool isFlexible(Cohort::Link link) {
  return link.op.acceptsAnyLayouts();
}

std::optional<Layout> Cohort::Link::carry(const Layout &layout,
                                          BlockShape block) {
  if (isPrimary)
    return op.deriveLayout(position, layout);
  SmallVector<Layout, 0> primaries =
      op.derivePrimaryLayouts(position, layout, block.threads);
  return primaries.empty() ? std::nullopt : std::optional(primaries.front());
}

static bool suits(Cohort::Link link, const Layout &own, const Layout &peer,
                  BlockShape block) {
  auto leadsTo = [&](const Layout &from, const Layout &to) {
    std::optional<Layout> carried = link.carry(from, block);
    return carried && carried->isRenumberingOf(to);
  };
  if (leadsTo(own, peer))
    return true;
  link.isPrimary = !link.isPrimary;
  return isFlexible(link) && leadsTo(peer, own);
}

namespace {
class Search {
public:
  Search(Cohort *first, BlockShape block);

  /// Gives a layout to at least one cohort.
  void run();

private:
  using Plan = llvm::SmallMapVector<Cohort *, Layout, 1>;

  void forEachProposal(Cohort *cohort,
                       function_ref<void(const Layout &)> visit) const;
  void consider(Cohort *root, const Layout &layout);
  double getLinkCosts(const Plan &plan) const;

  BlockShape block;
  /// The cohorts that choose together, and what each costs at best.
  llvm::SmallMapVector<Cohort *, double, 1> group;
  Plan best;
  double bestCost = std::numeric_limits<double>::infinity();
};
} // namespace

Search::Search(Cohort *first, BlockShape block) : block(block) {
  group[first] = bestCost;
  for (size_t i = 0; i < group.size(); ++i)
    for (Cohort::Link link : group.begin()[i].first->links)
      if (isFlexible(link) && !link.peer->layout &&
          group.size() < kMostCohortsAtOnce)
        group[link.peer] = bestCost;
  if (group.size() == 1)
    return;
  for (auto &entry : group) {
    const Workload &workload = entry.first->workload;
    forEachCandidate(workload, block, [&](const Layout &layout) {
      entry.second = std::min(entry.second, getCost(layout, workload, block));
    });
  }
}

/// First the layouts that suit a peer that has chosen, so that they win ties.
void Search::forEachProposal(Cohort *cohort,
                             function_ref<void(const Layout &)> visit) const {
  for (Cohort::Link link : cohort->links) {
    if (!link.peer->layout)
      continue;
    if (link.isPrimary)
      for (const Layout &layout : link.op.derivePrimaryLayouts(
               link.position, *link.peer->layout, block.threads))
        visit(layout);
    else if (std::optional<Layout> layout =
                 link.op.deriveLayout(link.position, *link.peer->layout))
      visit(*layout);
  }
  forEachCandidate(cohort->workload, block, visit);
}

double Search::getLinkCosts(const Plan &plan) const {
  double cost = 0;
  for (const auto &[cohort, layout] : plan)
    for (Cohort::Link link : cohort->links) {
      const auto *planned = plan.find(link.peer);
      const Layout *peer = link.peer->layout ? &*link.peer->layout : nullptr;
      if (planned != plan.end()) {
        // Both ends are in the plan, and one counts the link.
        if (!link.isPrimary)
          continue;
        peer = &planned->second;
      }
      if (peer ? !suits(link, layout, *peer, block)
               : isFlexible(link) && group.contains(link.peer))
        cost += getConversionCost(peer && !isFlexible(link) ? *peer : layout);
    }
  return cost;
}

/// What `layout` costs the peers that must take one derived from it. A tile
/// that touches no memory, such as an outer product, decides how its sources
/// do.
static double getImposedCost(const Cohort &cohort, const Layout &layout,
                             BlockShape block) {
  double cost = 0;
  llvm::SmallPtrSet<Cohort *, 4> counted;
  for (Cohort::Link link : cohort.links)
    if (!isFlexible(link) && !link.peer->layout &&
        counted.insert(link.peer).second)
      cost += getCost(*link.op.deriveLayout(link.position, layout),
                      link.peer->workload, block);
  return cost;
}

void Search::consider(Cohort *root, const Layout &layout) {
  double cost = getCost(layout, root->workload, block);
  if (root->workload.accesses.empty())
    cost += getImposedCost(*root, layout, block);
  if (cost >= bestCost)
    return;
  Plan plan;
  plan.try_emplace(root, layout);
  for (size_t i = 0; i < plan.size(); ++i)
    for (Cohort::Link link : plan.begin()[i].first->links) {
      if (!isFlexible(link) || !group.contains(link.peer) ||
          plan.contains(link.peer))
        continue;
      std::optional<Layout> carried = link.carry(plan.begin()[i].second, block);
      if (!carried)
        continue;
      double own = getCost(*carried, link.peer->workload, block);
      if (own <= group[link.peer] + getConversionCost(*carried)) {
        plan.try_emplace(link.peer, *carried);
        cost += own;
      }
    }
  for (auto [cohort, least] : group)
    cost += plan.contains(cohort) ? 0 : least;
  cost += getLinkCosts(plan);
  if (cost < bestCost) {
    bestCost = cost;
    best = plan;
  }
}

/// Passes the layout of `cohort` to the peers that need one derived from it.
static void passDown(Cohort &cohort) {
  for (Cohort::Link link : cohort.links) {
    if (isFlexible(link) || link.peer->layout)
      continue;
    link.peer->layout = link.op.deriveLayout(link.position, *cohort.layout);
    assert(link.peer->layout && "an op that needs a layout must say which");
    passDown(*link.peer);
  }
}

void Search::run() {
  for (Cohort *root : llvm::make_first_range(group))
    forEachProposal(root,
                    [&](const Layout &layout) { consider(root, layout); });
  for (auto &[cohort, layout] : best)
    cohort->layout = layout;
  for (Cohort *cohort : llvm::make_first_range(best))
    passDown(*cohort);
}

void tile::chooseLayouts(ArrayRef<Cohort *> cohorts, BlockShape block) {
  for (Cohort *cohort : cohorts)
    if (cohort->layout)
      passDown(*cohort);
  auto priority = [&](size_t i) {
    RankedTensorType tile = cohorts[i]->workload.tile;
    return std::tuple(-tile.getRank(), -tile.getNumElements(), i);
  };
  auto order = llvm::to_vector(llvm::seq(cohorts.size()));
  llvm::sort(order,
             [&](size_t a, size_t b) { return priority(a) < priority(b); });
  for (size_t i : order)
    while (!cohorts[i]->layout)
      Search(cohorts[i], block).run();
}

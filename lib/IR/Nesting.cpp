//===- Nesting.cpp - The limit on how deeply IR nests ---------------------===//

#include "tile/IR/Nesting.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/Operation.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Each recursion here stops once it is past the limit.
class NestingVerifier {
public:
  LogicalResult verify(Operation *op, unsigned depth, Location parentLoc);

private:
  template <typename Element>
  bool isTooDeep(Element element) {
    return measure(element, 0) > kMaxNesting;
  }
  bool hasDeepElement(Operation *op);

  /// The levels in `element`, which is `depth` levels inside another. Any
  /// number above the limit if the two together are past it.
  template <typename Element>
  unsigned measure(Element element, unsigned depth);
  unsigned measure(AffineExpr expr, unsigned depth);

  DenseMap<const void *, unsigned> heights;
};
} // namespace

static ArrayRef<AffineExpr> getAffineExprs(Type) { return {}; }

static ArrayRef<AffineExpr> getAffineExprs(Attribute attribute) {
  if (auto map = dyn_cast<AffineMapAttr>(attribute))
    return map.getValue().getResults();
  if (auto set = dyn_cast<IntegerSetAttr>(attribute))
    return set.getValue().getConstraints();
  return {};
}

unsigned NestingVerifier::measure(AffineExpr expr, unsigned depth) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return 0;
  if (depth > kMaxNesting)
    return depth;
  if (unsigned known = heights.lookup(expr.getAsOpaquePointer()))
    return known;
  unsigned height = 1 + std::max(measure(binary.getLHS(), depth + 1),
                                 measure(binary.getRHS(), depth + 1));
  return heights[expr.getAsOpaquePointer()] = height;
}

template <typename Element>
unsigned NestingVerifier::measure(Element element, unsigned depth) {
  if (depth > kMaxNesting)
    return depth;
  // A recursive type finds this entry when it reaches itself.
  auto [known, isNew] = heights.try_emplace(element.getAsOpaquePointer(), 0);
  if (!isNew)
    return known->second;
  unsigned height = 0;
  auto visit = [&](auto inner) {
    height = std::max(height, 1 + measure(inner, depth + 1));
  };
  element.walkImmediateSubElements(visit, visit);
  llvm::for_each(getAffineExprs(element), visit);
  return heights[element.getAsOpaquePointer()] = height;
}

bool NestingVerifier::hasDeepElement(Operation *op) {
  NamedAttrList attributes(op->getRawDictionaryAttrs());
  if (op->getPropertiesStorage())
    op->getName().populateInherentAttrs(op, attributes);
  for (NamedAttribute attribute : attributes)
    if (isTooDeep(attribute.getValue()))
      return true;
  for (Type type : op->getResultTypes())
    if (isTooDeep(type))
      return true;
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (BlockArgument argument : block.getArguments())
        if (isTooDeep(argument.getType()) ||
            isTooDeep<Attribute>(LocationAttr(argument.getLoc())))
          return true;
  return false;
}

LogicalResult NestingVerifier::verify(Operation *op, unsigned depth,
                                      Location parentLoc) {
  // `Operation::emitError` would print the op, by recursion.
  auto refuse = [](Location loc, StringRef what) {
    return emitError(loc) << what << " nested too deeply; the limit is "
                          << kMaxNesting << " levels";
  };
  Location loc = op->getLoc();
  if (isTooDeep<Attribute>(LocationAttr(loc)))
    return refuse(parentLoc, "a location in this op is");
  if (hasDeepElement(op))
    return refuse(loc, "a type or attribute of this op is");
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps()) {
      if (depth == kMaxNesting)
        return refuse(loc, "regions are");
      if (failed(verify(&inner, depth + 1, loc)))
        return failure();
    }
  return success();
}

LogicalResult tile::verifyNesting(Operation *root) {
  return NestingVerifier().verify(root, 0, UnknownLoc::get(root->getContext()));
}

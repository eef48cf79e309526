// RUN: tile-capi-dialect-test | FileCheck %s --implicit-check-not=wrong
// The dialect handle, the attributes and the passes.

#include "common.h"

static void show(MlirAttribute attribute) {
  if (mlirAttributeIsNull(attribute))
    printf("null");
  else
    mlirAttributePrint(attribute, print, NULL);
  printf(" ");
}

// Shows each case, and the value after the last.
#define SHOW_ALL(Name, Last)                                                   \
  for (int i = 0; i <= MlirTile##Name##Last + 1; ++i) {                        \
    MlirAttribute attribute = mlirTile##Name##AttrGet(context, i);             \
    show(attribute);                                                           \
    if (!mlirAttributeIsNull(attribute) &&                                     \
        (!mlirAttributeIsATile##Name(attribute) ||                             \
         mlirAttributeIsATileLayout(attribute) ||                              \
         (int)mlirTile##Name##AttrGetValue(attribute) != i))                   \
      printf("wrong ");                                                        \
  }                                                                            \
  printf("\n")

static void testAttributes(MlirContext context) {
  // CHECK: add{{[^ ]*}} {{.*}}sub{{.*}}mul{{.*}}min{{.*}}max{{.*}}umin{{.*}}umax{{.*}}and{{.*}}or{{.*}}xor{{.*}}xchg{{.*}}inc{{.*}}dec{{.*}}abssum{{.*}}absmax> null
  SHOW_ALL(Kind, AbsMax);
  // CHECK-NEXT: #tile<order relaxed> #tile<order acquire> #tile<order release> #tile<order acq_rel> #tile<order seq_cst> null
  SHOW_ALL(Order, SeqCst);
  // CHECK-NEXT: #tile<scope block> #tile<scope cluster> #tile<scope device> #tile<scope system> null
  SHOW_ALL(Scope, System);
  // CHECK-NEXT: #tile<nan propagate> #tile<nan ignore> null
  SHOW_ALL(NanPolicy, Ignore);
  // CHECK-NEXT: #tile<denormal flush> null
  SHOW_ALL(Denormal, Flush);
  // CHECK-NEXT: #tile<level warp> #tile<level block> #tile<level cluster> null
  SHOW_ALL(Level, Cluster);
  // CHECK-NEXT: #tile<vote any> #tile<vote all> #tile<vote uniform> null
  SHOW_ALL(VoteKind, Uniform);
  // CHECK-NEXT: #tile<shuffle xor> #tile<shuffle up> #tile<shuffle down> #tile<shuffle idx> null
  SHOW_ALL(ShuffleKind, Idx);

  MlirLocation loc = mlirLocationUnknownGet(context);
  MlirTileDigit digits[] = {
      {1, false, 2, 1}, {1, true, 4, 1}, {0, true, 8, 4}, {0, false, 2, 2}};
  MlirAttribute layout = mlirTileLayoutAttrGetChecked(loc, 2, 4, digits);
  MlirTileDigit first = mlirTileLayoutAttrGetDigit(layout, 0);
  // CHECK-NEXT: #tile.layout<[t8:4, r2:2], [r2:1, t4:1]> 1 2 4 4 axis 0 thread 1 8:4
  show(layout);
  printf("%d %u %d %d axis %u thread %d %d:%d\n",
         mlirAttributeIsATileLayout(layout), mlirTileLayoutAttrGetRank(layout),
         (int)mlirTileLayoutAttrGetNumDigits(layout),
         (int)mlirTileLayoutAttrGetNumRegisters(layout), first.axis,
         first.isThread, (int)first.extent, (int)first.stride);
  // CHECK-NEXT: register digits must leave no gap
  // CHECK-NEXT: null
  show(mlirTileLayoutAttrGetChecked(loc, 2, 3, digits + 1));
  printf("\n");
}

static void runAndPrint(MlirContext context, MlirPassManager manager) {
  MlirModule module = mlirModuleCreateParse(context, STRING(kSum));
  MlirOperation op = mlirModuleGetOperation(module);
  if (mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, op)))
    mlirOperationPrint(op, print, NULL);
  mlirModuleDestroy(module);
  mlirPassManagerDestroy(manager);
}

static void testPasses(void) {
  MlirContext context = createContext();
  MlirLocation loc = mlirLocationUnknownGet(context);
  MlirPassManager manager = mlirPassManagerCreate(context);
  MlirOpPassManager top = mlirPassManagerGetAsOpPassManager(manager);
  // CHECK: unknown chip 'sm_1'
  // CHECK-NEXT: added 0
  MlirTileCompileOptions options = {.chip = STRING("sm_1")};
  printf("added %d\n", mlirTileAddPipeline(top, options, loc).value);
  // CHECK: nvvm.shfl.sync
  options.chip = STRING("sm_90");
  mlirTileAddPipeline(top, options, loc);
  runAndPrint(context, manager);

  // CHECK: rocdl.kernel
  mlirTileRegisterPasses();
  manager = mlirPassManagerCreate(context);
  mlirOpPassManagerAddPipeline(mlirPassManagerGetAsOpPassManager(manager),
                               STRING("tile-to-rocdl{chip=gfx942}"), print,
                               NULL);
  runAndPrint(context, manager);
  mlirContextDestroy(context);
}

int main(void) {
  MlirContext context = mlirContextCreateWithThreading(false);
  mlirContextAttachDiagnosticHandler(context, printDiagnostic, NULL, NULL);
  testAttributes(context);
  mlirContextDestroy(context);
  testPasses();

  // CHECK: tile has atomic_rmw: 1
  context = mlirContextCreateWithThreading(false);
  MlirDialectHandle handle = mlirGetDialectHandle__tile__();
  mlirDialectHandleLoadDialect(handle, context);
  print(mlirDialectHandleGetNamespace(handle), NULL);
  printf(" has atomic_rmw: %d\n",
         mlirContextIsRegisteredOperation(context, STRING("tile.atomic_rmw")));
  mlirContextDestroy(context);
}

//===- Module.cpp - The C API as the module tile_mlir._native -------------===//
//
// _native.pyi describes it. Each object keeps alive those that it was made
// from.
//
//===----------------------------------------------------------------------===//

#include "Arguments.h"
#include "Array.h"
#include "Context.h"
#include "Variants.h"
#include "tile-c/Dialect.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <dlfcn.h>

namespace nb = nanobind;
using namespace nb::literals;
using namespace tile::python;

static MlirStringRef toRef(const std::string &text) {
  return mlirStringRefCreate(text.data(), text.size());
}

static MlirStringRef toRef(const nb::bytes &text) {
  return mlirStringRefCreate(text.c_str(), text.size());
}

namespace {

/// An object of the C API.
template <typename Handle, void (*Destroy)(Handle)>
struct Owned {
  explicit Owned(Context &context) : context(context) {}
  Owned(const Owned &) = delete;
  ~Owned() {
    std::scoped_lock lock(context.mutex);
    if (handle.ptr)
      Destroy(handle);
  }

  template <typename Create>
  void create(Phase phase, Create create) {
    context.run(phase, [&] { return (handle = create()).ptr != nullptr; });
  }

  Context &context;
  Handle handle = {nullptr};
};

struct Source : Owned<MlirModule, mlirModuleDestroy> {
  Source(Context &context, const nb::bytes &text, const std::string &name)
      : Owned(context) {
    MlirStringRef source = toRef(text);
    create(Phase::Compile, [&] {
      return mlirTileModuleCreateParse(context.get(), source, toRef(name));
    });
  }
};

struct Program : Owned<MlirTileProgram, mlirTileProgramDestroy> {
  Program(Source &source, const std::string &target, bool barePointers,
          bool simulate, const nb::bytes &saved)
      : Owned(source.context) {
    MlirTileCompileOptions options = {toRef(target), barePointers, simulate};
    MlirStringRef bytes = toRef(saved);
    create(Phase::Compile, [&] {
      return bytes.length == 0 ? mlirTileProgramCreate(source.handle, options)
                               : mlirTileProgramCreateFromSaved(source.handle,
                                                                options, bytes);
    });
  }

  /// Calls `function(handle, arguments..., callback, userData)`.
  template <typename Function, typename... Arguments>
  nb::bytes collect(Function function, Arguments... arguments) {
    std::string bytes;
    context.run(Phase::Compile, [&] {
      return mlirLogicalResultIsSuccess(
          function(handle, arguments..., appendTo, &bytes));
    });
    return nb::bytes(bytes.data(), bytes.size());
  }
  nb::bytes emit(MlirTileFormat format) {
    return collect(mlirTileProgramEmit, format);
  }
  nb::bytes save() { return collect(mlirTileProgramSave); }

  nb::dict registers() {
    nb::dict kernels;
    for (intptr_t k = 0; k < mlirTileProgramGetNumKernels(handle); ++k) {
      MlirTileRegisterUse use = {};
      context.run(Phase::Compile, [&] {
        return mlirLogicalResultIsSuccess(
            mlirTileProgramCountRegisters(handle, k, &use));
      });
      kernels[nb::cast(toString(mlirTileProgramGetKernelName(handle, k)))] =
          nb::make_tuple(use.registers, use.spilledBytes);
    }
    return kernels;
  }

  nb::dict parameters() const {
    nb::dict kernels;
    for (intptr_t k = 0; k < mlirTileProgramGetNumKernels(handle); ++k) {
      nb::list names;
      for (intptr_t i = 0; i < mlirTileProgramGetNumArguments(handle, k); ++i)
        names.append(toString(mlirTileProgramGetArgumentName(handle, k, i)));
      kernels[nb::cast(toString(mlirTileProgramGetKernelName(handle, k)))] =
          names;
    }
    return kernels;
  }

  nb::list written(const std::string &kernel) const {
    nb::list positions;
    for (intptr_t k = 0; k < mlirTileProgramGetNumKernels(handle); ++k)
      if (toString(mlirTileProgramGetKernelName(handle, k)) == kernel)
        for (intptr_t i = 0; i < mlirTileProgramGetNumArguments(handle, k); ++i)
          if (mlirTileProgramIsArgumentWritten(handle, k, i))
            positions.append(i);
    return positions;
  }

  nb::dict workgroupMemory() const {
    nb::dict kernels;
    for (intptr_t k = 0; k < mlirTileProgramGetNumKernels(handle); ++k) {
      MlirTileWorkgroupMemory memory =
          mlirTileProgramGetWorkgroupMemory(handle, k);
      kernels[nb::cast(toString(mlirTileProgramGetKernelName(handle, k)))] =
          nb::make_tuple(memory.staticBytes, memory.dynamicBytes);
    }
    return kernels;
  }

  nb::dict workspaces() const {
    nb::dict kernels;
    for (intptr_t k = 0; k < mlirTileProgramGetNumKernels(handle); ++k) {
      MlirTileWorkspaceSize size = mlirTileProgramGetWorkspaceSize(handle, k);
      kernels[nb::cast(toString(mlirTileProgramGetKernelName(handle, k)))] =
          nb::make_tuple(size.fixedBytes, size.bytesPerBlock);
    }
    return kernels;
  }
};

struct Device : Owned<MlirTileDevice, mlirTileDeviceDestroy> {
  Device(Context &context, const std::string &kind, uint64_t number,
         bool checkRaces)
      : Owned(context), isGPU(kind != "cpu") {
    create(Phase::Launch, [&] {
      MlirLocation loc = mlirLocationUnknownGet(context.get());
      if (!isGPU) {
        MlirTileCPUOptions options = {};
        options.seed = number;
        options.checkRaces = checkRaces;
        return mlirTileDeviceCreateCPUWithOptions(options);
      }
      return kind == "cuda" ? mlirTileDeviceCreateCUDA(number, loc)
                            : mlirTileDeviceCreateHIP(number, loc);
    });
  }
  // A GPU's code stays loaded, and needs the device. See Executable.
  ~Device() {
    if (isGPU)
      handle.ptr = nullptr;
  }

  std::string target() const {
    return toString(mlirTileDeviceGetCompileOptions(handle).chip);
  }

  void synchronize(uintptr_t stream) {
    context.run(Phase::Launch, [&] {
      return mlirLogicalResultIsSuccess(
          mlirTileDeviceSynchronize(handle, reinterpret_cast<void *>(stream),
                                    mlirLocationUnknownGet(context.get())));
    });
  }

  bool isGPU;
};

struct Executable : Owned<MlirTileExecutable, mlirTileExecutableDestroy> {
  Executable(Device &device, Program &program)
      : Owned(program.context), isOnGPU(device.isGPU) {
    create(Phase::Launch, [&] {
      return mlirTileExecutableCreate(device.handle, program.handle);
    });
  }
  // A launch in flight or a captured graph may still need a GPU's code, and
  // Python cannot know of either.
  ~Executable() {
    if (isOnGPU)
      handle.ptr = nullptr;
  }

  bool isOnGPU;
};

using Size = std::optional<std::array<unsigned, 3>>;

struct Kernel : Owned<MlirTileKernel, mlirTileKernelDestroy> {
  Kernel(Executable &executable, const std::string &name)
      : Owned(executable.context) {
    create(Phase::Launch, [&] {
      return mlirTileKernelCreate(executable.handle, toRef(name));
    });
  }

  void launch(const nb::list &values, const Size &grid, const Size &block,
              uintptr_t stream, uint64_t sharedBytes, const Size &cluster);
};

} // namespace

static MlirTileArgument toArgument(nb::handle value) {
  MlirTileArgument argument = {};
  if (const Array *array = Array::from(value)) {
    argument.array = array->view();
  } else if (nb::isinstance<nb::float_>(value)) {
    argument.kind = MlirTileArgumentKindFloat;
    argument.floatValue = nb::cast<double>(value);
  } else if (nb::try_cast(value, argument.signedValue)) {
    argument.kind = MlirTileArgumentKindSigned;
  } else {
    argument.kind = MlirTileArgumentKindUnsigned;
    argument.unsignedValue = nb::cast<uint64_t>(value);
  }
  return argument;
}

void Kernel::launch(const nb::list &values, const Size &grid, const Size &block,
                    uintptr_t stream, uint64_t sharedBytes,
                    const Size &cluster) {
  std::vector<MlirTileArgument> arguments;
  arguments.reserve(values.size());
  for (nb::handle value : values)
    arguments.push_back(toArgument(value));
  MlirTileLaunchOptions options = {};
  options.grid = grid ? grid->data() : nullptr;
  options.block = block ? block->data() : nullptr;
  options.cluster = cluster ? cluster->data() : nullptr;
  options.stream = reinterpret_cast<void *>(stream);
  options.dynamicWorkgroupBytes = sharedBytes;
  options.shouldStop = [](void *context) {
    return static_cast<Context *>(context)->isInterrupted();
  };
  options.userData = &context;
  context.run(Phase::Launch, [&] {
    return mlirLogicalResultIsSuccess(mlirTileKernelLaunchWithOptions(
        handle, options, arguments.size(), arguments.data()));
  });
}

/// Gives the rank, and each digit's fields.
static nb::tuple parseLayout(Context &context, const std::string &text) {
  MlirAttribute layout = {nullptr};
  context.run(Phase::Compile, [&] {
    layout = mlirAttributeParseGet(context.get(), toRef(text));
    return !mlirAttributeIsNull(layout) && mlirAttributeIsATileLayout(layout);
  });
  nb::list digits;
  for (intptr_t i = 0; i < mlirTileLayoutAttrGetNumDigits(layout); ++i) {
    MlirTileDigit digit = mlirTileLayoutAttrGetDigit(layout, i);
    digits.append(
        nb::make_tuple(digit.axis, digit.isThread, digit.extent, digit.stride));
  }
  return nb::make_tuple(mlirTileLayoutAttrGetRank(layout), digits);
}

/// The file that holds the compiler.
static nb::bytes libraryPath() {
  Dl_info library = {};
  if (!dladdr(reinterpret_cast<void *>(&mlirTileProgramCreate), &library))
    throw std::runtime_error("cannot find the file of libTile");
  return nb::bytes(library.dli_fname);
}

static void bindArray(nb::module_ &module) {
  nb::class_<Array>(module, "Array")
      .def(nb::init<nb::capsule, bool, std::optional<int>>(), "capsule"_a,
           "read_only"_a, "kind"_a.none())
      .def_static("exchange", &Array::exchange, "array"_a.none())
      .def("current_stream", &Array::currentStream)
      .def("restrided", &Array::restrided, "shape"_a, "strides"_a,
           "force_writable"_a)
      .def_prop_ro("layout", &Array::layout)
      .def_prop_ro("device",
                   [](const Array &array) {
                     auto [type, ordinal] = array.device();
                     return nb::make_tuple(type, ordinal);
                   })
      .def_prop_ro("signature", [](const Array &array) {
        const MlirTileArray &view = array.view();
        return nb::make_tuple(static_cast<int>(view.elementKind),
                              view.elementBytes, view.rank, array.denseAxes());
      });
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it.
NB_MODULE(_native, module) {
  // Devices are kept for good, and Python need not free them as it exits.
  nb::set_leak_warnings(false);
  mlirTileRecoverFromLLVMErrors();
  waitForWorkAtForkAndExit();

  module.def("targets", [] {
    nb::list names;
    for (intptr_t i = 0; i < mlirTileGetNumChips(); ++i)
      names.append(toString(mlirTileGetChipName(i)));
    return names;
  });

  bindArray(module);
  module.def("library_path", libraryPath);
  module.def("parse_layout", parseLayout);
  module.def("without_none", withoutNone);
  module.def("exchange_all", exchangeAll);
  module.def("plain_sizes", plainSizes, nb::arg().none());
  module.def("check_tensors", checkTensors);
  module.def("launch_key", launchKey);
  module.attr("LARGEST_MULTIPLE") = kLargestMultiple;
  module.def("observe", observe);
  nb::class_<VariantTable>(module, "VariantTable")
      .def(nb::init<>())
      .def("append", &VariantTable::append)
      .def("find", &VariantTable::find);
  nb::class_<Context>(module, "Context")
      .def(nb::init<nb::callable>(), "report"_a);
  nb::class_<Source>(module, "Source")
      .def(nb::init<Context &, const nb::bytes &, const std::string &>(),
           "context"_a, "text"_a, "name"_a, nb::keep_alive<1, 2>());
  nb::class_<Program>(module, "Program")
      .def(nb::init<Source &, const std::string &, bool, bool,
                    const nb::bytes &>(),
           "source"_a, "target"_a, "bare_pointers"_a, "simulate"_a, "saved"_a,
           nb::keep_alive<1, 2>())
      .def("save", &Program::save)
      .def("registers", &Program::registers)
      .def("parameters", &Program::parameters)
      .def("written", &Program::written, "kernel"_a)
      .def("workgroup_memory", &Program::workgroupMemory)
      .def("workspaces", &Program::workspaces)
      .def("assembly",
           [](Program &self) { return self.emit(MlirTileFormatAssembly); })
      .def("binary",
           [](Program &self) { return self.emit(MlirTileFormatBinary); })
      .def("llvm", [](Program &self) { return self.emit(MlirTileFormatLLVM); });
  nb::class_<Device>(module, "Device")
      .def(nb::init<Context &, const std::string &, uint64_t, bool>(),
           "context"_a, "kind"_a, "number"_a, "check_races"_a,
           nb::keep_alive<1, 2>())
      .def_prop_ro("target", &Device::target)
      .def("synchronize", &Device::synchronize, "stream"_a);
  nb::class_<Executable>(module, "Executable")
      .def(nb::init<Device &, Program &>(), "device"_a, "program"_a,
           nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>());
  nb::class_<Kernel>(module, "Kernel")
      .def(nb::init<Executable &, const std::string &>(), "executable"_a,
           "name"_a, nb::keep_alive<1, 2>())
      .def("launch", &Kernel::launch);
}

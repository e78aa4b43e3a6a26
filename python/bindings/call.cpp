#include "call.hpp"

#include <algorithm>

#include "contexts.hpp"
#include "core/backend.hpp"
#include "fail.hpp"
#include "gil.hpp"
#include "packed.hpp"

namespace diatile::python {
namespace {

// From what an adapter's `scratch` returned.
void* address_lent(const nb::object& lent) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has addresses as integers.
  return reinterpret_cast<void*>(nb::cast<std::uintptr_t>(lent[1]));
}

}  // namespace

Call::Call(std::string_view operation, const nb::tuple& settings)
    : operation_(operation), arguments_(operation), settings_(arguments_.settings(settings)) {}

Call::Call(std::string_view operation, const Settings& settings)
    : operation_(operation), arguments_(operation), settings_(settings) {}

Operand& Call::add(std::string_view name, nb::handle array, Role role) {
  Operand& operand = operands_.emplace_back(Adapter(operation_, name, array), array, role);
  const int priority = operand.adapter().priority();
  if (lead_ == nullptr || priority > lead_->adapter().priority()) lead_ = &operand;
  // Work in multiple precision always waits, so what is on the host can join what is on a GPU.
  if (lead_->is_packed()) {
    if (!operand.device().is_cuda()) return operand;
    if (operand.is_packed() && !lead_->device().is_cuda()) lead_ = &operand;
  }
  if (priority > 0) {
    if (placed_ == nullptr) placed_ = &operand;
    check_same_device(*placed_, operand);
  }
  return operand;
}

void Call::check_same_device(const Operand& first, const Operand& second) const {
  if (first.device() == second.device()) return;
  fail(operation_, "{} is on {}, but {} is on {}; move them to one device", first.name(),
       to_string(first.device()), second.name(), to_string(second.device()));
}

Operand& Call::input(std::string_view name, nb::handle array) {
  return add(name, array, Role::input);
}

Operand* Call::given(std::string_view name, nb::handle array) {
  return array.is_none() ? nullptr : &add(name, array, Role::given_output);
}

bool Call::has_float64() const { return nb::cast<bool>(lead_->adapter()("has_float64")); }

DType Call::promote(std::initializer_list<const Operand*> operands,
                    std::initializer_list<Scalar> scalars) const {
  if (lead_->is_packed()) {
    const DType own = dtype_for(lead_->element());
    const Index bits = settings_.result_bits == 0 ? own.bits() : settings_.result_bits;
    return own.kind == Kind::mp_real ? mp::real(bits) : mp::integer(bits);
  }
  Promotion promotion;
  for (const Operand* operand : operands) {
    if (operand != nullptr) promotion.add(operand->element());
  }
  for (const Scalar& scalar : scalars) promotion.add(scalar);
  const DType type = promotion.result();
  if (type.real_part() == f32 || has_float64()) return type;
  return type.is_complex() ? c64 : f32;
}

Operand& Call::output(std::string_view name, Operand* given, const Extents& shape, Element element,
                      bool zeroed) {
  if (given == nullptr && dtype_for(element).is_mp()) {
    const nb::object packed = new_packed(lead_->device(), dtype_for(element), shape, zeroed);
    given = &operands_.emplace_back(Adapter(operation_, name, packed), packed, Role::new_output);
  } else if (given == nullptr) {
    const Adapter adapter = lead_->adapter().for_argument(name);
    const char* const type = numpy_name(element);
    const nb::object type_name = type == nullptr ? nb::none() : nb::object(nb::str(type));
    // It is checked like any other, since a subclass may have made something else.
    given = &operands_.emplace_back(
        adapter, Role::new_output,
        adapter("create", lead_->array(), to_tuple(shape), type_name, zeroed));
  }
  if (given->element() != element) {
    fail<TypeError>(operation_, "{} is {}, but must be {}", name, describe(given->element()),
                    describe(element));
  }
  if (given->shape() != shape) {
    fail(operation_, "{} has the shape {}, but must have {}", name,
         nb::repr(to_tuple(given->shape())).c_str(), nb::repr(to_tuple(shape)).c_str());
  }
  if (zeroed) given->keep_contents();
  return *given;
}

Device Call::work_device() const {
  const Device home = lead_->device();
  if (!settings_.device) return home;
  const auto [device, is_any_gpu] = *settings_.device;
  if (!home.is_cuda()) return device;
  if (is_any_gpu || device == home) return home;
  fail(operation_, "device is {}, but {} is on {}; move the arrays, or leave device out",
       to_string(device), lead_->name(), to_string(home));
}

std::optional<Stream> Call::stream_of(const Operand& operand) const {
  if (!operand.device().is_cuda()) return std::nullopt;
  const nb::object stream = operand.adapter()("stream", operand.device().index());
  if (stream.is_none()) return std::nullopt;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has handles as integers.
  return reinterpret_cast<Stream>(nb::cast<std::uintptr_t>(stream));
}

// Those of any other libraries with arrays on the GPU.
std::vector<Stream> Call::other_streams() const {
  std::vector<Stream> streams;
  for (const Operand& operand : operands_) {
    if (operand.device().is_cuda() && !operand.adapter().is_like(lead_->adapter())) {
      streams.push_back(stream_of(operand).value_or(nullptr));
    }
  }
  return streams;
}

bool Call::waits() const { return !stream_of(*lead_) || !other_streams().empty(); }

bool Call::is_captured() const {
  const Device device = lead_->device();
  return device.is_cuda() && nb::cast<bool>(lead_->adapter()("is_capturing", device.index()));
}

void Call::upload_sequences() {
  for (Operand& operand : operands_) {
    if (operand.device() == lead_->device()) continue;
    const Adapter adapter = lead_->adapter().for_argument(operand.name());
    operand = Operand(adapter, adapter("upload", operand.array(), lead_->array()), Role::input);
  }
}

void* Call::borrow(std::size_t bytes) {
  const WithGil gil;
  const nb::object& lent = borrowed_.emplace_back(
      lead_->adapter().for_argument("the workspace")("scratch", lead_->array(), bytes));
  return address_lent(lent);
}

nb::list Call::still_borrowed() const {
  nb::list owners;
  for (const nb::object& lent : borrowed_) {
    if (std::ranges::count(unreturned_, address_lent(lent)) > 0) owners.append(lent);
  }
  return owners;
}

// Asking takes as long as a small call does.
bool Call::overfills(Context& gpu) const {
  double bytes = 0;
  for (const Operand& operand : operands_) bytes += operand.bytes();
  const auto workspace = static_cast<double>(settings_.workspace_limit);
  return bytes > 0x1p26 &&
         bytes + workspace > 0.9 * static_cast<double>(gpu.backend().memory().free);
}

void Call::run_or_stream(const std::function<void(Context&)>& work,
                         const std::function<void(Context&, std::size_t)>& in_slabs) {
  const bool can_stream = !lead_->device().is_cuda() && !lead_->is_packed();
  const std::size_t limit = settings_.memory;
  if (limit > 0 && !can_stream)
    fail(operation_, "memory_limit is for arrays on the host, which are then streamed");
  if (limit > 0 || (can_stream && work_device().is_cuda())) {
    instead_ = [&](Context& context) {
      const bool streams = limit > 0 || overfills(context);
      if (streams) in_slabs(context, limit);
      return streams;
    };
  }
  run(work);
}

void Call::run(const std::function<void(Context&)>& work, Memory memory) {
  const Device device = work_device();
  if (!lead_->is_packed()) upload_sequences();
  // The library would see only stand-ins, and one call's arrays at a time.
  for (const Operand& operand : operands_) {
    for (const Operand& other : operands_) operand.require_apart_from(other);
  }
  std::optional<Stream> stream = stream_of(*lead_);
  std::vector<Stream> others = other_streams();
  if (stream && memory == Memory::kept) {
    others.push_back(*stream);
    stream.reset();
  }
  const Lease lease(device, settings_,
                    stream ? Supply([this](std::size_t bytes) { return borrow(bytes); }) : nullptr);
  Context& context = lease.context();

  const WithoutGil unlocked;
  for (const Stream other : others) {
    context.set_stream(other);
    context.synchronize();
  }
  context.set_stream(stream.value_or(nullptr));
  if (instead_ && instead_(context)) return;
  for (Operand& operand : operands_) {
    if (operand.device() != device) operand.stage(context);
  }
  work(context);
  unreturned_ = lease.take_unreturned();
  // Only the lead's pool knows not to reuse memory while the work is queued.
  if (!stream || !others.empty()) context.synchronize();
  for (Operand& operand : operands_) operand.unstage(context);
}

}  // namespace diatile::python

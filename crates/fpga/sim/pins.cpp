// The Verilated kernel behind three C functions. The structs are those of src/sim/model.rs.
#include <cstdint>
#include <cstring>

#include "Vcyclotome_ntt.h"

namespace {

struct Burst {
  uint64_t valid, address, length, size, kind;
};

struct Inputs {
  uint64_t reset;
  struct {
    uint64_t awvalid, awaddr, wvalid, wdata, wstrb, bready, arvalid, araddr, rready;
  } control;
  struct {
    uint64_t awready, wready, bvalid, bresp, arready, rvalid, rresp, rlast, rdata[2];
  } ports[4];
};

struct Outputs {
  uint64_t interrupt;
  struct {
    uint64_t awready, wready, bvalid, bresp, arready, rvalid, rdata, rresp;
  } control;
  struct {
    Burst aw, ar;
    uint64_t wvalid, wstrb, wlast, wdata[2], bready, rready;
  } ports[4];
};

struct Context : VerilatedContext {
  explicit Context(int seed) {
    threads(1);
    randReset(2);
    randSeed(seed);
  }
};

struct Model {
  Context context;
  Vcyclotome_ntt kernel{&context};
  explicit Model(int seed) : context(seed) {}
};

}  // namespace

#define EACH_PORT(DO) DO(0) DO(1) DO(2) DO(3)

#define DRIVE(p)                               \
  k.m##p##_axi_awready = in->ports[p].awready; \
  k.m##p##_axi_wready = in->ports[p].wready;   \
  k.m##p##_axi_bvalid = in->ports[p].bvalid;   \
  k.m##p##_axi_bresp = in->ports[p].bresp;     \
  k.m##p##_axi_arready = in->ports[p].arready; \
  k.m##p##_axi_rvalid = in->ports[p].rvalid;   \
  k.m##p##_axi_rresp = in->ports[p].rresp;     \
  k.m##p##_axi_rlast = in->ports[p].rlast;     \
  std::memcpy(k.m##p##_axi_rdata.data(), in->ports[p].rdata, 16);

#define BURST(name) {k.name##valid, k.name##addr, k.name##len, k.name##size, k.name##burst}

#define SAMPLE(p)                                                                   \
  out->ports[p] = {BURST(m##p##_axi_aw), BURST(m##p##_axi_ar), k.m##p##_axi_wvalid, \
                   k.m##p##_axi_wstrb,   k.m##p##_axi_wlast,   {},                  \
                   k.m##p##_axi_bready,  k.m##p##_axi_rready};                      \
  std::memcpy(out->ports[p].wdata, k.m##p##_axi_wdata.data(), 16);

extern "C" void* cyclotome_model_new(int seed) { return new Model(seed); }

extern "C" void cyclotome_model_delete(void* pointer) {
  auto* model = static_cast<Model*>(pointer);
  Verilated::threadContextp(&model->context);
  delete model;
}

// One cycle. The outputs are those just before its rising edge.
extern "C" void cyclotome_model_tick(void* pointer, const Inputs* in, Outputs* out) {
  auto* model = static_cast<Model*>(pointer);
  Verilated::threadContextp(&model->context);
  auto& k = model->kernel;
  k.ap_rst_n = !in->reset;
  k.s_axi_control_awvalid = in->control.awvalid;
  k.s_axi_control_awaddr = in->control.awaddr;
  k.s_axi_control_wvalid = in->control.wvalid;
  k.s_axi_control_wdata = in->control.wdata;
  k.s_axi_control_wstrb = in->control.wstrb;
  k.s_axi_control_bready = in->control.bready;
  k.s_axi_control_arvalid = in->control.arvalid;
  k.s_axi_control_araddr = in->control.araddr;
  k.s_axi_control_rready = in->control.rready;
  EACH_PORT(DRIVE)
  k.ap_clk = 0;
  k.eval();

  out->interrupt = k.__SYM__interrupt;
  out->control = {k.s_axi_control_awready, k.s_axi_control_wready,  k.s_axi_control_bvalid,
                  k.s_axi_control_bresp,   k.s_axi_control_arready, k.s_axi_control_rvalid,
                  k.s_axi_control_rdata,   k.s_axi_control_rresp};
  EACH_PORT(SAMPLE)
  k.ap_clk = 1;
  k.eval();
}

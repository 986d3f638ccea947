// Transforms and pointwise products, in place, on rows in the card's memory.
//
// A beat is eight words. Port p carries its words 2p and 2p + 1, and has buffers of its own, so that
// each port can have a memory channel to itself.
module kernel
  import ntt_pkg::*;
(
    input  logic clk,
    input  logic reset,
    output logic interrupt,

    input  logic        control_awvalid,
    output logic        control_awready,
    input  logic [11:0] control_awaddr,
    input  logic        control_wvalid,
    output logic        control_wready,
    input  logic [31:0] control_wdata,
    input  logic [ 3:0] control_wstrb,
    output logic        control_bvalid,
    input  logic        control_bready,
    input  logic        control_arvalid,
    output logic        control_arready,
    input  logic [11:0] control_araddr,
    output logic        control_rvalid,
    input  logic        control_rready,
    output logic [31:0] control_rdata,

    output logic [PORTS-1:0]        awvalid,
    input  logic [PORTS-1:0]        awready,
    output logic [PORTS-1:0][ 63:0] awaddr,
    output logic [PORTS-1:0]        wvalid,
    input  logic [PORTS-1:0]        wready,
    output logic [PORTS-1:0][127:0] wdata,
    output logic [PORTS-1:0]        wlast,
    input  logic [PORTS-1:0]        bvalid,
    input  logic [PORTS-1:0][  1:0] bresp,
    output logic [PORTS-1:0]        arvalid,
    input  logic [PORTS-1:0]        arready,
    output logic [PORTS-1:0][ 63:0] araddr,
    input  logic [PORTS-1:0]        rvalid,
    input  logic [PORTS-1:0][127:0] rdata,
    input  logic [PORTS-1:0][  1:0] rresp
);
  localparam int SCALARS = 10;
  localparam int ARGUMENTS = SCALARS + 2 * PORTS;
  // "NTT", and the version of the registers and of the table's layout.
  localparam logic [31:0] IDENTITY = 32'h4e54_5401;

  logic [64*ARGUMENTS-1:0] arguments;
  logic [PORTS-1:0][63:0] data, operand;
  logic [63:0] command, log_n, rows, offset, stride, table_id, q, minus_inverse, fold, scale;
  logic running, finishes, unused;
  logic [3:0] faults;
  assign {
    operand, data, scale, fold, minus_inverse, q, table_id, stride, offset, rows, log_n, command
  } = arguments;
  assign unused = ^{q[63:62], minus_inverse[63:18], fold[63:62], scale[63:62]};

  control_registers #(ARGUMENTS, IDENTITY) control (
      .clk, .reset, .arguments, .running, .finishes, .faults, .interrupt,
      .awvalid(control_awvalid), .awready(control_awready), .awaddr(control_awaddr),
      .wvalid(control_wvalid), .wready(control_wready), .wdata(control_wdata),
      .wstrb(control_wstrb), .bvalid(control_bvalid), .bready(control_bready),
      .arvalid(control_arvalid), .arready(control_arready), .araddr(control_araddr),
      .rvalid(control_rvalid), .rready(control_rready), .rdata(control_rdata)
  );

  logic inverse, pointwise, between_steps, clear, loading, has_loaded;
  logic [3:0] first_layer;
  logic [LOG_BEATS-1:0] last_beat;
  logic [PORTS-1:0] aligned, available, crowded, written, read_failed, write_failed;
  walk_t reads, writes;

  sequencer steps (
      .clk, .reset, .running, .finishes, .faults,
      .command, .log_n, .rows, .offset, .stride, .table_id, .is_aligned(&aligned),
      .inverse, .pointwise, .first_layer, .last_beat, .reads, .writes,
      .clear(between_steps), .loading, .has_loaded,
      .has_written(&written), .read_failed(|read_failed), .write_failed(|write_failed)
  );
  assign clear = reset || between_steps;

  logic pause, take, result_valid;
  beat_t taken, result;
  twiddles_t twiddles;
  always_ff @(posedge clk) pause <= |crowded;
  assign take = &available && !pause;

  table_loader loader (
      .clk, .clear, .first_layer, .in_valid(take && loading), .in(taken),
      .twiddles, .done(has_loaded)
  );
  datapath arithmetic (
      .clk, .clear, .pause, .inverse, .pointwise, .first_layer, .last_beat, .twiddles,
      .modulus({q[61:0], minus_inverse[17:0], fold[61:0]}), .scale(scale[61:0]),
      .in_valid(take && !loading), .in(taken), .out_valid(result_valid), .out(result)
  );

  for (genvar p = 0; p < PORTS; p++) begin : g_port
    assign aligned[p] = {data[p][LOG_BURST_BYTES-1:0], operand[p][LOG_BURST_BYTES-1:0]} == '0;
    port_reader reader (
        .clk, .clear, .walk(reads), .data(data[p]), .operand(operand[p]),
        .available(available[p]), .take, .out(taken[2*p+:2]), .failed(read_failed[p]),
        .arvalid(arvalid[p]), .arready(arready[p]), .araddr(araddr[p]),
        .rvalid(rvalid[p]), .rdata(rdata[p]), .rresp(rresp[p])
    );
    port_writer writer (
        .clk, .clear, .walk(writes), .data(data[p]), .in_valid(result_valid), .in(result[2*p+:2]),
        .crowded(crowded[p]), .done(written[p]), .failed(write_failed[p]),
        .awvalid(awvalid[p]), .awready(awready[p]), .awaddr(awaddr[p]),
        .wvalid(wvalid[p]), .wready(wready[p]), .wdata(wdata[p]), .wlast(wlast[p]),
        .bvalid(bvalid[p]), .bresp(bresp[p])
    );
  end
endmodule

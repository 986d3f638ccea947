// The AXI4-Lite slave, with the `ap_ctrl_hs` protocol of a Vitis kernel.
//
//   0x00  start (bit 0), done (1, cleared by reading), idle (2), ready (3, cleared by reading)
//   0x04  enables the interrupt
//   0x08  enables its causes: done (bit 0), ready (1)
//   0x0c  the causes that occurred; writing a one toggles the bit
//   0x10  ARGUMENTS of 64 bits each, which cannot be written during a run
//   then  IDENTITY, and the faults of the last run
module control_registers #(
    parameter int ARGUMENTS = 1,
    parameter logic [31:0] IDENTITY = '0
) (
    input  logic                    clk,
    input  logic                    reset,
    output logic [64*ARGUMENTS-1:0] arguments,
    output logic                    running,
    input  logic                    finishes,
    input  logic [             3:0] faults,
    output logic                    interrupt,
    input  logic                    awvalid,
    output logic                    awready,
    input  logic [            11:0] awaddr,
    input  logic                    wvalid,
    output logic                    wready,
    input  logic [            31:0] wdata,
    input  logic [             3:0] wstrb,
    output logic                    bvalid,
    input  logic                    bready,
    input  logic                    arvalid,
    output logic                    arready,
    input  logic [            11:0] araddr,
    output logic                    rvalid,
    input  logic                    rready,
    output logic [            31:0] rdata
);
  localparam int FIRST_ARGUMENT = 4;
  localparam int REGISTERS = FIRST_ARGUMENT + 2 * ARGUMENTS + 2;

  logic [9:0] written, read;
  logic writes, writes_low_byte, reads, done, interrupts, unused;
  logic [1:0] enabled, occurred;
  logic [32*REGISTERS-1:0] registers;

  assign awready = !wready && !bvalid;
  assign writes = wvalid && wready;
  assign writes_low_byte = writes && wstrb[0];
  assign arready = !rvalid;
  assign reads = arvalid && arready;
  assign read = araddr[11:2];
  assign registers = {
    32'(faults), IDENTITY, arguments,
    32'(occurred), 32'(enabled), 32'(interrupts), 32'({done, !running, done, running})
  };

  always_ff @(posedge clk) begin
    if (awvalid && awready) written <= awaddr[11:2];
    if (reads) rdata <= read < 10'(REGISTERS) ? registers[32*read[5:0]+:32] : '0;
    if (reset) begin
      {wready, bvalid, rvalid, running, done, interrupts, enabled, occurred, interrupt} <= '0;
    end else begin
      wready <= wready ? !wvalid : awvalid && awready;
      bvalid <= bvalid ? !bready : writes;
      rvalid <= rvalid ? !rready : arvalid;
      running <= running ? !finishes : writes_low_byte && written == 10'd0 && wdata[0];
      done <= finishes || (done && !(reads && read == 10'd0));
      if (writes_low_byte && written == 10'd1) interrupts <= wdata[0];
      if (writes_low_byte && written == 10'd2) enabled <= wdata[1:0];
      occurred <= (occurred ^ (writes_low_byte && written == 10'd3 ? wdata[1:0] : '0))
                | (finishes ? enabled : '0);
      interrupt <= interrupts && |occurred;
    end
  end

  for (genvar i = 0; i < 8 * ARGUMENTS; i++) begin : g_byte
    always_ff @(posedge clk) begin
      if (reset) arguments[8*i+:8] <= '0;
      else if (writes && !running && written == 10'(FIRST_ARGUMENT + i / 4) && wstrb[i%4])
        arguments[8*i+:8] <= wdata[8*(i%4)+:8];
    end
  end
  assign unused = ^{awaddr[1:0], araddr[1:0]};
endmodule

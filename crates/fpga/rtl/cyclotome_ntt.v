// The kernel's ports under the names that Vitis expects. They are written out, since its packager
// finds the interfaces by reading this list.
module cyclotome_ntt (
    input  wire         ap_clk,
    input  wire         ap_rst_n,
    output wire         interrupt,

    input  wire         s_axi_control_awvalid,
    output wire         s_axi_control_awready,
    input  wire [ 11:0] s_axi_control_awaddr,
    input  wire         s_axi_control_wvalid,
    output wire         s_axi_control_wready,
    input  wire [ 31:0] s_axi_control_wdata,
    input  wire [  3:0] s_axi_control_wstrb,
    output wire         s_axi_control_bvalid,
    input  wire         s_axi_control_bready,
    output wire [  1:0] s_axi_control_bresp,
    input  wire         s_axi_control_arvalid,
    output wire         s_axi_control_arready,
    input  wire [ 11:0] s_axi_control_araddr,
    output wire         s_axi_control_rvalid,
    input  wire         s_axi_control_rready,
    output wire [ 31:0] s_axi_control_rdata,
    output wire [  1:0] s_axi_control_rresp,

    output wire         m0_axi_awvalid, m1_axi_awvalid, m2_axi_awvalid, m3_axi_awvalid,
    input  wire         m0_axi_awready, m1_axi_awready, m2_axi_awready, m3_axi_awready,
    output wire [ 63:0] m0_axi_awaddr, m1_axi_awaddr, m2_axi_awaddr, m3_axi_awaddr,
    output wire [  7:0] m0_axi_awlen, m1_axi_awlen, m2_axi_awlen, m3_axi_awlen,
    output wire [  2:0] m0_axi_awsize, m1_axi_awsize, m2_axi_awsize, m3_axi_awsize,
    output wire [  1:0] m0_axi_awburst, m1_axi_awburst, m2_axi_awburst, m3_axi_awburst,
    output wire         m0_axi_wvalid, m1_axi_wvalid, m2_axi_wvalid, m3_axi_wvalid,
    input  wire         m0_axi_wready, m1_axi_wready, m2_axi_wready, m3_axi_wready,
    output wire [127:0] m0_axi_wdata, m1_axi_wdata, m2_axi_wdata, m3_axi_wdata,
    output wire [ 15:0] m0_axi_wstrb, m1_axi_wstrb, m2_axi_wstrb, m3_axi_wstrb,
    output wire         m0_axi_wlast, m1_axi_wlast, m2_axi_wlast, m3_axi_wlast,
    input  wire         m0_axi_bvalid, m1_axi_bvalid, m2_axi_bvalid, m3_axi_bvalid,
    output wire         m0_axi_bready, m1_axi_bready, m2_axi_bready, m3_axi_bready,
    input  wire [  1:0] m0_axi_bresp, m1_axi_bresp, m2_axi_bresp, m3_axi_bresp,
    output wire         m0_axi_arvalid, m1_axi_arvalid, m2_axi_arvalid, m3_axi_arvalid,
    input  wire         m0_axi_arready, m1_axi_arready, m2_axi_arready, m3_axi_arready,
    output wire [ 63:0] m0_axi_araddr, m1_axi_araddr, m2_axi_araddr, m3_axi_araddr,
    output wire [  7:0] m0_axi_arlen, m1_axi_arlen, m2_axi_arlen, m3_axi_arlen,
    output wire [  2:0] m0_axi_arsize, m1_axi_arsize, m2_axi_arsize, m3_axi_arsize,
    output wire [  1:0] m0_axi_arburst, m1_axi_arburst, m2_axi_arburst, m3_axi_arburst,
    input  wire         m0_axi_rvalid, m1_axi_rvalid, m2_axi_rvalid, m3_axi_rvalid,
    output wire         m0_axi_rready, m1_axi_rready, m2_axi_rready, m3_axi_rready,
    input  wire [127:0] m0_axi_rdata, m1_axi_rdata, m2_axi_rdata, m3_axi_rdata,
    input  wire [  1:0] m0_axi_rresp, m1_axi_rresp, m2_axi_rresp, m3_axi_rresp,
    input  wire         m0_axi_rlast, m1_axi_rlast, m2_axi_rlast, m3_axi_rlast
);
  // Every burst is 32 incrementing beats of 16 bytes.
  assign {m3_axi_awlen, m2_axi_awlen, m1_axi_awlen, m0_axi_awlen} = {4{8'd31}};
  assign {m3_axi_arlen, m2_axi_arlen, m1_axi_arlen, m0_axi_arlen} = {4{8'd31}};
  assign {m3_axi_awsize, m2_axi_awsize, m1_axi_awsize, m0_axi_awsize} = {4{3'd4}};
  assign {m3_axi_arsize, m2_axi_arsize, m1_axi_arsize, m0_axi_arsize} = {4{3'd4}};
  assign {m3_axi_awburst, m2_axi_awburst, m1_axi_awburst, m0_axi_awburst} = {4{2'b01}};
  assign {m3_axi_arburst, m2_axi_arburst, m1_axi_arburst, m0_axi_arburst} = {4{2'b01}};
  assign {m3_axi_wstrb, m2_axi_wstrb, m1_axi_wstrb, m0_axi_wstrb} = {4{16'hffff}};
  assign {m3_axi_bready, m2_axi_bready, m1_axi_bready, m0_axi_bready} = {4{1'b1}};
  assign {m3_axi_rready, m2_axi_rready, m1_axi_rready, m0_axi_rready} = {4{1'b1}};
  assign {s_axi_control_bresp, s_axi_control_rresp} = 4'd0;
  wire unused = ^{m3_axi_rlast, m2_axi_rlast, m1_axi_rlast, m0_axi_rlast};

  kernel kernel (
      .clk(ap_clk),
      .reset(!ap_rst_n),
      .interrupt(interrupt),
      .control_awvalid(s_axi_control_awvalid),
      .control_awready(s_axi_control_awready),
      .control_awaddr(s_axi_control_awaddr),
      .control_wvalid(s_axi_control_wvalid),
      .control_wready(s_axi_control_wready),
      .control_wdata(s_axi_control_wdata),
      .control_wstrb(s_axi_control_wstrb),
      .control_bvalid(s_axi_control_bvalid),
      .control_bready(s_axi_control_bready),
      .control_arvalid(s_axi_control_arvalid),
      .control_arready(s_axi_control_arready),
      .control_araddr(s_axi_control_araddr),
      .control_rvalid(s_axi_control_rvalid),
      .control_rready(s_axi_control_rready),
      .control_rdata(s_axi_control_rdata),
      .awvalid({m3_axi_awvalid, m2_axi_awvalid, m1_axi_awvalid, m0_axi_awvalid}),
      .awready({m3_axi_awready, m2_axi_awready, m1_axi_awready, m0_axi_awready}),
      .awaddr({m3_axi_awaddr, m2_axi_awaddr, m1_axi_awaddr, m0_axi_awaddr}),
      .wvalid({m3_axi_wvalid, m2_axi_wvalid, m1_axi_wvalid, m0_axi_wvalid}),
      .wready({m3_axi_wready, m2_axi_wready, m1_axi_wready, m0_axi_wready}),
      .wdata({m3_axi_wdata, m2_axi_wdata, m1_axi_wdata, m0_axi_wdata}),
      .wlast({m3_axi_wlast, m2_axi_wlast, m1_axi_wlast, m0_axi_wlast}),
      .bvalid({m3_axi_bvalid, m2_axi_bvalid, m1_axi_bvalid, m0_axi_bvalid}),
      .bresp({m3_axi_bresp, m2_axi_bresp, m1_axi_bresp, m0_axi_bresp}),
      .arvalid({m3_axi_arvalid, m2_axi_arvalid, m1_axi_arvalid, m0_axi_arvalid}),
      .arready({m3_axi_arready, m2_axi_arready, m1_axi_arready, m0_axi_arready}),
      .araddr({m3_axi_araddr, m2_axi_araddr, m1_axi_araddr, m0_axi_araddr}),
      .rvalid({m3_axi_rvalid, m2_axi_rvalid, m1_axi_rvalid, m0_axi_rvalid}),
      .rdata({m3_axi_rdata, m2_axi_rdata, m1_axi_rdata, m0_axi_rdata}),
      .rresp({m3_axi_rresp, m2_axi_rresp, m1_axi_rresp, m0_axi_rresp})
  );
endmodule

// A signal, CYCLES later. `clear` empties the line.
module delay #(
    parameter int WIDTH  = 1,
    parameter int CYCLES = 1
) (
    input  logic             clk,
    input  logic             clear,
    input  logic [WIDTH-1:0] in,
    output logic [WIDTH-1:0] out
);
  if (CYCLES == 0) begin : g_wire
    logic unused;
    assign unused = clk ^ clear;
    assign out = in;
  end else begin : g_line
    for (genvar i = 0; i < CYCLES; i++) begin : g_stage
      logic [WIDTH-1:0] held;
      if (i == 0) begin : g_first
        always_ff @(posedge clk) held <= clear ? '0 : in;
      end else begin : g_later
        always_ff @(posedge clk) held <= clear ? '0 : g_stage[i-1].held;
      end
    end
    assign out = g_stage[CYCLES-1].held;
  end
endmodule

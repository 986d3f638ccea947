// A memory whose reads take two enabled cycles. Reading a word while it is written gives anything.
module ram #(
    parameter int WIDTH = 1,
    parameter int LOG_DEPTH = 1
) (
    input  logic                 clk,
    input  logic                 write,
    input  logic [LOG_DEPTH-1:0] write_address,
    input  logic [    WIDTH-1:0] write_data,
    input  logic                 read,
    input  logic [LOG_DEPTH-1:0] read_address,
    output logic [    WIDTH-1:0] read_data
);
  logic [WIDTH-1:0] fetched;

  if (LOG_DEPTH <= 6) begin : g_distributed
    (* ram_style = "distributed", no_rw_check *) logic [WIDTH-1:0] words[1 << LOG_DEPTH];
    always_ff @(posedge clk) if (write) words[write_address] <= write_data;
    always_ff @(posedge clk) if (read) fetched <= words[read_address];
  end else if (LOG_DEPTH <= 10) begin : g_block
    (* ram_style = "block", no_rw_check *) logic [WIDTH-1:0] words[1 << LOG_DEPTH];
    always_ff @(posedge clk) if (write) words[write_address] <= write_data;
    always_ff @(posedge clk) if (read) fetched <= words[read_address];
  end else begin : g_ultra
    (* ram_style = "ultra", no_rw_check *) logic [WIDTH-1:0] words[1 << LOG_DEPTH];
    always_ff @(posedge clk) if (write) words[write_address] <= write_data;
    always_ff @(posedge clk) if (read) fetched <= words[read_address];
  end

  always_ff @(posedge clk) if (read) read_data <= fetched;
endmodule

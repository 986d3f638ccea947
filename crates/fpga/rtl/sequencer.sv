// The steps of a run: check the arguments, load the table unless it is on the chip, and stream.
// `src/registers.rs` describes the arguments.
module sequencer
  import ntt_pkg::*;
(
    input  logic                 clk,
    input  logic                 reset,
    input  logic                 running,
    output logic                 finishes,
    output logic [3:0]           faults,        // Arguments (bit 0), read (1), write (2), reset (3).
    input  logic [63:0]          command,
    input  logic [63:0]          log_n,
    input  logic [63:0]          rows,
    input  logic [63:0]          offset,
    input  logic [63:0]          stride,
    input  logic [63:0]          table_id,
    input  logic                 is_aligned,
    output logic                 inverse,
    output logic                 pointwise,
    output logic [3:0]           first_layer,
    output logic [LOG_BEATS-1:0] last_beat,
    output walk_t                reads,
    output walk_t                writes,
    output logic                 clear,
    output logic                 loading,
    input  logic                 has_loaded,
    input  logic                 has_written,
    input  logic                 read_failed,
    input  logic                 write_failed
);
  // Everything else is clear outside LOAD and STREAM, and takes its settings in the step before.
  typedef enum logic [2:0] {
    IDLE,
    CHECK,
    BEFORE_LOAD,
    LOAD,
    BEFORE_STREAM,
    STREAM,
    FINISH
  } step_t;
  step_t step;

  logic is_sound, has_table;
  logic [63:0] held_id;
  logic [10:0] last_burst, last_of_twice;

  always_ff @(posedge clk) begin
    inverse <= command[1:0] == 2'd1;
    pointwise <= command[1:0] == 2'd2;
    first_layer <= 4'(5'(LAYERS) - log_n[4:0]);
    last_beat <= {LOG_BEATS{1'b1}} >> first_layer;
    is_sound <= command <= 64'd2 && log_n >= 64'(SMALLEST_LOG_N) && log_n <= 64'(LAYERS)
             && {rows[63:32], offset[63:32], stride[63:32]} == '0 && is_aligned;
  end

  assign clear = step != LOAD && step != STREAM;
  assign loading = step == BEFORE_LOAD || step == LOAD;
  assign finishes = step == FINISH;

  assign last_burst = 11'(last_beat >> LOG_BURST);
  assign last_of_twice = {last_burst[9:0], 1'b1};
  assign reads = loading ? {32'd1, 32'd0, 32'd0, last_of_twice, 3'b001} : {
    rows[31:0], offset[31:0], stride[31:0], pointwise ? last_of_twice : last_burst,
    !inverse && !pointwise, pointwise, 1'b0
  };
  assign writes = {rows[31:0], offset[31:0], stride[31:0], last_burst, inverse, 2'b00};

  always_ff @(posedge clk) begin
    if (reset) begin
      step <= IDLE;
      has_table <= 1'b0;
      // A host that sees the kernel idle must not take a run that was cut short for a clean one.
      faults <= 4'b1000;
    end else begin
      case (step)
        IDLE: if (running) step <= CHECK;
        CHECK: begin
          faults <= 4'(!is_sound);
          if (!is_sound) step <= FINISH;
          else if (pointwise || (has_table && held_id == table_id)) step <= BEFORE_STREAM;
          else step <= BEFORE_LOAD;
        end
        BEFORE_LOAD: step <= LOAD;
        LOAD: if (has_loaded) begin
          held_id <= table_id;
          has_table <= !read_failed;
          faults[1] <= read_failed;
          step <= read_failed ? FINISH : BEFORE_STREAM;
        end
        BEFORE_STREAM: step <= STREAM;
        STREAM: if (has_written) begin
          faults[2:1] <= {write_failed, read_failed};
          step <= FINISH;
        end
        default: step <= IDLE;
      endcase
    end
  end
endmodule

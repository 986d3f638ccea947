--top-module cyclotome_ntt
sim/model.vlt
rtl/ntt_pkg.sv
rtl/cyclotome_ntt.v
-y rtl
-y sim

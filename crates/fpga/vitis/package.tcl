# Packages the kernel as cyclotome_ntt.xo in the current folder. Run by `build`.
set here [file dirname [file normalize [info script]]]

create_project -force package package
add_files -norecurse [glob $here/../rtl/*]
set_property top cyclotome_ntt [current_fileset]
update_compile_order -fileset sources_1

ipx::package_project -root_dir ip -vendor cyclotome -library kernel -taxonomy /KernelIP -import_files
set core [ipx::current_core]
foreach port {s_axi_control m0_axi m1_axi m2_axi m3_axi} {
  ipx::associate_bus_interfaces -busif $port -clock ap_clk $core
}
foreach {name value} {
  sdx_kernel true
  sdx_kernel_type rtl
  ipi_drc {ignore_freq_hz true}
  supported_families {}
  auto_family_support_level level_2
} {
  set_property $name $value $core
}
ipx::update_checksums $core
ipx::save_core $core
close_project

package_xo -force -xo_path cyclotome_ntt.xo -kernel_name cyclotome_ntt -ip_directory ip \
  -kernel_xml $here/kernel.xml

<?xml version="1.0" encoding="UTF-8"?>
<root versionMajor="1" versionMinor="6">
  <kernel name="cyclotome_ntt" language="ip_c" vlnv="cyclotome:kernel:cyclotome_ntt:1.0" attributes="" preferredWorkGroupSizeMultiple="0" workGroupSize="1" interrupt="true" hwControlProtocol="ap_ctrl_hs">
    <ports>
      <port name="s_axi_control" mode="slave" range="0x1000" dataWidth="32" portType="addressable" base="0x0"/>
      <port name="m0_axi" mode="master" range="0xFFFFFFFFFFFFFFFF" dataWidth="128" portType="addressable" base="0x0"/>
      <port name="m1_axi" mode="master" range="0xFFFFFFFFFFFFFFFF" dataWidth="128" portType="addressable" base="0x0"/>
      <port name="m2_axi" mode="master" range="0xFFFFFFFFFFFFFFFF" dataWidth="128" portType="addressable" base="0x0"/>
      <port name="m3_axi" mode="master" range="0xFFFFFFFFFFFFFFFF" dataWidth="128" portType="addressable" base="0x0"/>
    </ports>
    <args>
      <arg name="command" id="0" offset="0x10" port="s_axi_control" addressQualifier="0" type="ulong" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="log_n" id="1" offset="0x18" port="s_axi_control" addressQualifier="0" type="ulong" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="rows" id="2" offset="0x20" port="s_axi_control" addressQualifier="0" type="ulong" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="offset" id="3" offset="0x28" port="s_axi_control" addressQualifier="0" type="ulong" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="stride" id="4" offset="0x30" port="s_axi_control" addressQualifier="0" type="ulong" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="table_id" id="5" offset="0x38" port="s_axi_control" addressQualifier="0" type="ulong" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="prime" id="6" offset="0x40" port="s_axi_control" addressQualifier="0" type="ulong" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="minus_inverse" id="7" offset="0x48" port="s_axi_control" addressQualifier="0" type="ulong" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="fold" id="8" offset="0x50" port="s_axi_control" addressQualifier="0" type="ulong" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="scale" id="9" offset="0x58" port="s_axi_control" addressQualifier="0" type="ulong" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="data0" id="10" offset="0x60" port="m0_axi" addressQualifier="1" type="ulong*" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="data1" id="11" offset="0x68" port="m1_axi" addressQualifier="1" type="ulong*" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="data2" id="12" offset="0x70" port="m2_axi" addressQualifier="1" type="ulong*" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="data3" id="13" offset="0x78" port="m3_axi" addressQualifier="1" type="ulong*" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="operand0" id="14" offset="0x80" port="m0_axi" addressQualifier="1" type="ulong*" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="operand1" id="15" offset="0x88" port="m1_axi" addressQualifier="1" type="ulong*" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="operand2" id="16" offset="0x90" port="m2_axi" addressQualifier="1" type="ulong*" size="0x8" hostOffset="0x0" hostSize="0x8"/>
      <arg name="operand3" id="17" offset="0x98" port="m3_axi" addressQualifier="1" type="ulong*" size="0x8" hostOffset="0x0" hostSize="0x8"/>
    </args>
  </kernel>
</root>

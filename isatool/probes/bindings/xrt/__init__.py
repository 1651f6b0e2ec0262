"""As much of Xilinx's runtime for FPGA cards as the probes need."""

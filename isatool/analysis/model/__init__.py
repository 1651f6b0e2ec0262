"""The cost model: what the code costs on its machine, as compiled and with a cause removed."""

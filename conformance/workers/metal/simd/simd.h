// Generated MSL includes this. The shim has everything in metal_stdlib.

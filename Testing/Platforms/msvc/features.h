// HDF5's headers here are those for Linux, which include this.

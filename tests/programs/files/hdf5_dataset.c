// Writes one dataset of 800,000 bytes.
#include <hdf5.h>

int main(void) {
    static double field[100000];
    const hsize_t size = sizeof field / sizeof *field;
    const hid_t file = H5Fcreate("field.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t set = H5Dcreate2(file, "field", H5T_NATIVE_DOUBLE, H5Screate_simple(1, &size, NULL), H5P_DEFAULT,
                                 H5P_DEFAULT, H5P_DEFAULT);
    return H5Dwrite(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, field) < 0 || H5Dclose(set) < 0 ||
           H5Fclose(file) < 0;
}

// A CPython extension that throws and catches a C++ exception.
#include <Python.h>

#include <stdexcept>

#include "common.h"

namespace {

OWN_FRAME double checked(double seconds) {
    if (seconds < 0) throw std::invalid_argument("negative");
    return seconds;
}

PyObject* burn(PyObject* /*module*/, PyObject* seconds) {
    try {
        return PyFloat_FromDouble(hot_spot(checked(PyFloat_AsDouble(seconds))));
    } catch (const std::exception& error) {
        PyErr_SetString(PyExc_ValueError, error.what());
        return nullptr;
    }
}

PyMethodDef methods[] = {{"burn", burn, METH_O, nullptr}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "extension", nullptr, -1, methods};

}  // namespace

PyMODINIT_FUNC PyInit_extension() { return PyModule_Create(&definition); }

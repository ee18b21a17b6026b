/* Inside numpy a position has 32 bits, as a pointer has. In Python it has 64, as on Linux. These convert. */

/* Takes over the reference to an array, a scalar or a tuple of them, and gives the same with 64 bits. */
static inline PyObject *widened(PyObject *result) {
  if (result && PyTuple_CheckExact(result)) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(result); i++) {
      PyTuple_SET_ITEM(result, i, widened(PyTuple_GET_ITEM(result, i)));
      if (!PyTuple_GET_ITEM(result, i)) return Py_DECREF(result), NULL;
    }
  } else if (result && PyArray_IsScalar(result, Long)) {
    PyObject *wide = PyArrayScalar_New(LongLong);
    if (wide) PyArrayScalar_ASSIGN(wide, LongLong, PyArrayScalar_VAL(result, Long));
    Py_SETREF(result, wide);
  } else if (result && PyArray_Check(result) && PyArray_TYPE((PyArrayObject *)result) == NPY_INTP) {
    Py_SETREF(result, PyArray_CastToType((PyArrayObject *)result, PyArray_DescrFromType(NPY_INT64), 0));
  }
  return result;
}

/* Whether an array is of a type that Linux would take for positions, and its values fit in 32 bits. */
static inline int holds_positions(PyArrayObject *array) {
  if (!PyArray_ISINTEGER(array) || (PyArray_ISUNSIGNED(array) && PyArray_ITEMSIZE(array) == 8)) return 0;
  PyArrayObject *wide = (PyArrayObject *)PyArray_FromArray(array, PyArray_DescrFromType(NPY_INT64), NPY_ARRAY_CARRAY_RO);
  if (!wide) return PyErr_Clear(), 0;
  const npy_int64 *values = PyArray_DATA(wide);
  npy_uint64 high = 0;
  for (npy_intp i = PyArray_SIZE(wide); i--;) high |= (npy_uint64)values[i] + 0x80000000u;
  Py_DECREF(wide);
  return !(high >> 32);
}

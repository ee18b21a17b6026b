# The tags of a C++ exception and of a longjmp.
.tagtype __cpp_exception i32
.weak __cpp_exception
__cpp_exception:

.tagtype __c_longjmp i32
.weak __c_longjmp
__c_longjmp:

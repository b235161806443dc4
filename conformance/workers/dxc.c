// DXC as a filter: HLSL on standard input, the object on standard output. Arguments go to DXC.
// It is built for Windows, since only that build of the compiler's library can be had.
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <windows.h>

// A COM object is a pointer to a table of methods. The first three are IUnknown's.
typedef struct { void **methods; } Object;
#define CALL(result, object, method, ...) ((result (*)())(object)->methods[3 + method])(object, ##__VA_ARGS__)

static const GUID DXC_COMPILER = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID COMPILER_3 = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID RESULT = {0xcedb484a, 0xd4e9, 0x445a, {0xb9, 0x91, 0xca, 0x21, 0xca, 0x15, 0x7d, 0xc2}};
enum { COMPILE, GET_STATUS = 0, GET_RESULT, GET_ERRORS, GET_POINTER = 0, GET_SIZE };

int wmain(int count, wchar_t **arguments) {
    static char text[16 << 20];
    _setmode(0, _O_BINARY), _setmode(1, _O_BINARY);
    struct { char *text; size_t size; UINT encoding; } source = {text, fread(text, 1, sizeof text, stdin), CP_UTF8};
    HRESULT (*create)() = (void *)GetProcAddress(LoadLibraryA("dxcompiler.dll"), "DxcCreateInstance");
    Object *compiler, *result, *blob;
    HRESULT status;
    if (!create || create(&DXC_COMPILER, &COMPILER_3, &compiler)
        || CALL(HRESULT, compiler, COMPILE, &source, arguments + 1, count - 1, NULL, &RESULT, &result)) {
        return fputs("cannot start DXC\n", stderr), 2;
    }
    CALL(HRESULT, result, GET_STATUS, &status);
    CALL(HRESULT, result, (status ? GET_ERRORS : GET_RESULT), &blob);
    fwrite(CALL(void *, blob, GET_POINTER), 1, CALL(size_t, blob, GET_SIZE), status ? stderr : stdout);
    return status != 0;
}

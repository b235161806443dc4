// DXC as a filter: HLSL on standard input, the object on standard output. Arguments go to DXC.
// This program is built for Windows and run under Wine, because the DXC library that the slangpy
// package supplies is a Windows DLL.
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <windows.h>

// A COM object starts with a pointer to its table of methods. The first three methods are IUnknown's,
// so CALL numbers an interface's own methods from the fourth.
typedef struct { void **methods; } Object;
#define CALL(result, object, method, ...) ((result (*)())(object)->methods[3 + method])(object, ##__VA_ARGS__)

// CLSID_DxcCompiler, and the interface ids of IDxcCompiler3 and IDxcOperationResult.
static const GUID DXC_COMPILER = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID COMPILER_3 = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID RESULT = {0xcedb484a, 0xd4e9, 0x445a, {0xb9, 0x91, 0xca, 0x21, 0xca, 0x15, 0x7d, 0xc2}};

// The methods that are used of the compiler, of its result, and of a blob.
enum { COMPILE };
enum { GET_STATUS, GET_RESULT, GET_ERRORS };
enum { GET_POINTER, GET_SIZE };

// DXC's DxcBuffer.
typedef struct { char *text; size_t size; UINT encoding; } Source;

int wmain(int count, wchar_t **arguments) {
    // 16 MiB is far more than any test shader needs.
    static char text[16 << 20];
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    Source source = {text, fread(text, 1, sizeof text, stdin), CP_UTF8};

    HRESULT (*create)() = (void *)GetProcAddress(LoadLibraryA("dxcompiler.dll"), "DxcCreateInstance");
    Object *compiler;
    Object *result;
    if (!create || create(&DXC_COMPILER, &COMPILER_3, &compiler)
        || CALL(HRESULT, compiler, COMPILE, &source, arguments + 1, count - 1, NULL, &RESULT, &result)) {
        fputs("cannot start DXC\n", stderr);
        return 2;
    }

    HRESULT status;
    CALL(HRESULT, result, GET_STATUS, &status);
    const int has_failed = status != 0;
    Object *blob;
    CALL(HRESULT, result, (has_failed ? GET_ERRORS : GET_RESULT), &blob);
    fwrite(CALL(void *, blob, GET_POINTER), 1, CALL(size_t, blob, GET_SIZE), has_failed ? stderr : stdout);
    return has_failed;
}

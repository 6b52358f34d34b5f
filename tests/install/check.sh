#!/bin/sh
# check.sh SOURCE ON|OFF: uses Fulmen from outside in every supported way, with PETSc or without.
set -eux
source=$1 petsc=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
configure() { cmake -G Ninja -DCMAKE_BUILD_TYPE=None -DFULMEN_PETSC="$petsc" --log-level=WARNING "$@"; }
build() { cmake --build "$@" -j 2 >build.log || { cat build.log && false; }; }

# All that follows starts from the source archive.
configure -S "$source" -B archive -DFULMEN_TESTS=OFF
cpack --config archive/CPackSourceConfig.cmake -B archive
mkdir source
tar -xf archive/fulmen-*.tar.gz -C source --strip-components=1
test ! -e source/build

configure -S source -B build -DFULMEN_TESTS=OFF -DCMAKE_INSTALL_LIBDIR=lib
build build
cmake --install build --prefix installed >/dev/null
if command -v dpkg-shlibdeps >/dev/null && [ -z "${PETSC_DIR:-}" ]; then
    cpack --config build/CPackConfig.cmake -B package
    dpkg-deb --contents package/fulmen_*.deb | grep usr/bin/fulmen
    dpkg-deb --field package/fulmen_*.deb Depends | grep libmetis
fi
rm -rf build archive
mv installed prefix
prefix=$PWD/prefix examples=$PWD/prefix/share/fulmen/examples

# Only flm_ names are exported.
test -z "$(nm -D --defined-only "$prefix"/lib/libfulmen*.so.0 | grep ' [A-Za-z] ' | grep -v ' flm_')"

configure -S "$examples" -B by-package -DCMAKE_PREFIX_PATH="$prefix" --no-warn-unused-cli
build by-package
by-package/heat
[ "$petsc" = OFF ] || by-package/ksp_poisson

export PKG_CONFIG_PATH="$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}"
cc "$examples/heat.c" $(pkg-config --cflags --libs fulmen) -lm -Wl,-rpath,"$prefix/lib" -o heat
./heat
module=fulmen
if [ "$petsc" = ON ]; then
    module=fulmen-petsc
    cc "$examples/petsc/ksp_poisson.c" $(pkg-config --cflags --libs $module) -lm -Wl,-rpath,"$prefix/lib" -o poisson
    ./poisson
fi

# Each header stands alone, in C and in C++.
flags="-fsyntax-only -Wall -Wextra -Wpedantic -Werror $(pkg-config --cflags $module | sed "s|-I|-isystem |g; s|-isystem $prefix|-I$prefix|")"
for header in "$prefix"/include/fulmen/*.h; do
    echo "#include <fulmen/${header##*/}>" | cc -std=c11 $flags -x c -
    echo "#include <fulmen/${header##*/}>" | c++ -std=c++11 $flags -x c++ -
done

mkdir elsewhere
(cd elsewhere && "$prefix/bin/fulmen" run "$examples/cases/demo.yaml" --out demo --set mesh.heart.spacing=0.6 --set time.end=10)
grep '"activated_nodes": [1-9]' elsewhere/demo/summary.json

git -C source init -q -b main
git -C source add -A
git -C source -c user.name=test -c user.email=test@example.org commit -q -m "The source archive"
configure -S source/tests/install/consumer -B by-fetching -DURL="file://$PWD/source"
build by-fetching
by-fetching/heat
[ "$petsc" = OFF ] || by-fetching/ksp_poisson

#!/bin/sh
# Boots a Debian kernel in QEMU with vivid, the kernel's virtual capture device, and runs guest.py against it.
# Needs root on an x86-64 Debian, with mmdebstrap, qemu-system-x86 and pip.
# Set GUEST_DIR to a folder of your own to keep the guest's system between runs.
set -eu

repo=$(cd "$(dirname "$0")/../../.." && pwd)
for tool in mmdebstrap qemu-system-x86_64 mkfs.ext4; do
    command -v $tool >/dev/null || { echo "$tool is missing: apt install mmdebstrap qemu-system-x86 e2fsprogs" >&2; exit 1; }
done
[ "$(id -u)" = 0 ] || { echo "Building the guest's system needs root." >&2; exit 1; }

work=${GUEST_DIR:-$(mktemp -d)}
[ -n "${GUEST_DIR:-}" ] || trap 'rm -rf --one-file-system "$work"' EXIT
tree=$work/tree

if [ ! -d "$tree" ]; then
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
    mkdir -p "$work"
    mmdebstrap --quiet --variant=apt --include=linux-image-amd64,udev,kmod,v4l-utils,python3,libstdc++6 \
        trixie "$tree.new" "deb $mirror trixie main"
    python3 -m pip install --quiet --root-user-action=ignore --target "$tree.new/opt/libraries" --only-binary :all: \
        --python-version 3.13 --platform manylinux_2_28_x86_64 av numpy opencv-python-headless
    chroot "$tree.new" python3 -m compileall -q /opt/libraries/numpy /opt/libraries/av
    mv "$tree.new" "$tree"
fi

rm -rf "$tree/opt/appliance"
mkdir "$tree/opt/appliance"
cp -r "$repo"/appliance/*.py "$repo/appliance/video" "$tree/opt/appliance"
cp "$repo/tests/video/v4l2/guest.py" "$tree/opt"
cat > "$tree/opt/init" <<'END'
#!/bin/sh
export PATH=/usr/sbin:/usr/bin PYTHONPATH=/opt/libraries
python3 -u /opt/guest.py
echo o > /proc/sysrq-trigger
sleep 60
END
chmod +x "$tree/opt/init"

rm -f "$work/disk"
mkfs.ext4 -q -d "$tree" "$work/disk" 3G >/dev/null
timeout 900 qemu-system-x86_64 -accel tcg -cpu max -m 1500 -nic none -display none -monitor none -no-reboot \
    -serial "file:$work/console" -kernel "$tree"/boot/vmlinuz-* -initrd "$tree"/boot/initrd.img-* \
    -drive "file=$work/disk,format=raw,if=virtio" \
    -append "root=/dev/vda rw init=/opt/init console=ttyS0 quiet panic=-1 rinkside-guest"
cat "$work/console"
grep -q '^V4L2 test passed' "$work/console"

# As much of Homebrew as our formula uses. Run in an unpacked archive, it installs and tests the
# formula that is named, and prints what that asked for as JSON.
require "fileutils"
require "json"

SEEN = { downloads: {}, installed: {} }

Folder = Struct.new(:name) do
  def to_s = File.join(Dir.home, "cellar", name.to_s)

  def install(files)
    FileUtils.mkdir_p(to_s)
    FileUtils.mv(files, to_s)
    SEEN[:installed][name] = Dir.children(to_s)
  end
end

class Formula
  class << self
    attr_reader :test_block

    %i[desc homepage version license].each do |field|
      define_method(field) { |value| SEEN[field] = value }
    end
    %i[url sha256].each do |field|
      define_method(field) { |value| (SEEN[:downloads][@system.join(" ")] ||= {})[field] = value }
    end
    %i[macos linux intel arm].each do |condition|
      define_method("on_#{condition}") do |&block|
        (@system ||= []).push(condition)
        block.call
        @system.pop
      end
    end

    def test(&block) = @test_block = block
  end

  %i[bin man1 doc bash_completion fish_completion zsh_completion].each do |name|
    define_method(name) { Folder.new(name) }
  end

  def version = SEEN[:version]
  def shell_output(command) = SEEN[:tested] = `#{command}`
  def assert_match(part, text) = text.include?(part) || abort("#{part} is not in #{text}")
end

load ARGV.fetch(0)
formula = Sessiondb.new
formula.install
formula.instance_eval(&Sessiondb.test_block)
puts JSON.generate(SEEN)

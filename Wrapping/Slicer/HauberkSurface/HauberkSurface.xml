<?xml version="1.0" encoding="UTF-8"?>
<executable>
  <category>Hauberk</category>
  <title>Hauberk Surface</title>
  <description>Makes a model of a volume at one value, or of the segments of a segmentation.</description>
  <license>Apache-2.0</license>
  <contributor>The Hauberk project</contributor>
  <parameters>
    <label>Surface</label>
    <description>Choose either a volume or a segmentation.</description>
    <image type="scalar">
      <name>scan</name>
      <longflag>scan</longflag>
      <label>Volume</label>
      <description>The scan to mesh at the iso value.</description>
      <channel>input</channel>
    </image>
    <double>
      <name>iso</name>
      <longflag>iso</longflag>
      <label>Iso value</label>
      <description>For a volume: inside is this value or more.</description>
      <default>300</default>
    </double>
    <image type="label">
      <name>segmentation</name>
      <longflag>segmentation</longflag>
      <label>Segmentation</label>
      <description>A segmentation or label map, instead of a volume. The cell array Label tells its parts apart.</description>
      <channel>input</channel>
    </image>
    <string>
      <name>labels</name>
      <longflag>labels</longflag>
      <label>Segments</label>
      <description>For a segmentation: segment names or label numbers, with commas between them. Empty for all.</description>
    </string>
    <geometry fileExtensions=".vtp">
      <name>model</name>
      <index>0</index>
      <label>Model</label>
      <description>The surface.</description>
      <channel>output</channel>
    </geometry>
  </parameters>
  <parameters>
    <label>For printing</label>
    <description>What is done to the inside, or to each segment, before it is meshed.</description>
    <boolean>
      <name>within_body</name>
      <longflag>within_body</longflag>
      <label>Within the body</label>
      <description>Leave out the table, and all else but the patient.</description>
      <default>false</default>
    </boolean>
    <image type="label">
      <name>within</name>
      <longflag>within</longflag>
      <label>Within</label>
      <description>Leave out all that lies in no segment of this.</description>
      <channel>input</channel>
    </image>
    <double>
      <name>close</name>
      <longflag>close</longflag>
      <label>Close gaps (mm)</label>
      <description>Bridge gaps and holes up to this wide.</description>
      <default>0</default>
    </double>
    <double>
      <name>min_size</name>
      <longflag>min_size</longflag>
      <label>Least piece (mL)</label>
      <description>Drop connected pieces that are smaller.</description>
      <default>0</default>
    </double>
    <double>
      <name>thicken</name>
      <longflag>thicken</longflag>
      <label>Least wall (mm)</label>
      <description>Make thinner walls and rods this thick.</description>
      <default>0</default>
    </double>
  </parameters>
  <parameters>
    <label>Finish</label>
    <description>What is done to the mesh.</description>
    <double>
      <name>smooth</name>
      <longflag>smooth</longflag>
      <label>Smoothing</label>
      <description>The smoothing factor, as in Segment Editor.</description>
      <default>0</default>
      <constraints><minimum>0</minimum><maximum>1</maximum><step>0.05</step></constraints>
    </double>
    <boolean>
      <name>joint</name>
      <longflag>joint</longflag>
      <label>Joint smoothing</label>
      <description>Segments that touch keep their shared walls, also under decimation.</description>
      <default>false</default>
    </boolean>
    <double>
      <name>decimate</name>
      <longflag>decimate</longflag>
      <label>Decimation</label>
      <description>The fraction of the triangles to remove.</description>
      <default>0</default>
      <constraints><minimum>0</minimum><maximum>0.99</maximum><step>0.01</step></constraints>
    </double>
    <integer>
      <name>most_triangles</name>
      <longflag>most_triangles</longflag>
      <label>Most triangles</label>
      <description>That the whole model may keep; 0 for no limit.</description>
      <default>0</default>
    </integer>
    <boolean>
      <name>largest</name>
      <longflag>largest</longflag>
      <label>Largest piece only</label>
      <description>Keep only the largest connected piece, of each segment.</description>
      <default>false</default>
    </boolean>
    <boolean>
      <name>open</name>
      <longflag>open</longflag>
      <label>Open at the border</label>
      <description>Leave the mesh open where it meets the border of the image.</description>
      <default>false</default>
    </boolean>
  </parameters>
  <parameters>
    <label>Results</label>
    <description>The size of the mesh.</description>
    <integer>
      <name>points</name>
      <label>Points</label>
      <description>In the mesh.</description>
      <channel>output</channel>
      <default>0</default>
    </integer>
    <integer>
      <name>triangles</name>
      <label>Triangles</label>
      <description>In the mesh.</description>
      <channel>output</channel>
      <default>0</default>
    </integer>
    <double>
      <name>surface_ml</name>
      <label>Volume (mL)</label>
      <description>That the mesh encloses; 0 when it is left open.</description>
      <channel>output</channel>
      <default>0</default>
    </double>
    <double>
      <name>area_mm2</name>
      <label>Area (mm2)</label>
      <description>Of the mesh.</description>
      <channel>output</channel>
      <default>0</default>
    </double>
    <string>
      <name>warnings</name>
      <label>Warnings</label>
      <description>Why the result may not be what was meant.</description>
      <channel>output</channel>
    </string>
  </parameters>
  <parameters advanced="true">
    <label>Computing</label>
    <description>Where the work runs.</description>
    <string-enumeration>
      <name>device</name>
      <longflag>device</longflag>
      <label>Device</label>
      <description>auto picks the faster. cuda fails without a usable card.</description>
      <default>auto</default>
      <element>auto</element>
      <element>cpu</element>
      <element>cuda</element>
    </string-enumeration>
    <integer>
      <name>threads</name>
      <longflag>threads</longflag>
      <label>Threads</label>
      <description>0 for one for each processor.</description>
      <default>0</default>
      <constraints><minimum>0</minimum><maximum>256</maximum><step>1</step></constraints>
    </integer>
    <string hidden="true">
      <name>parents</name>
      <longflag>parents</longflag>
      <label>Parent transforms</label>
      <description>Set by the extension: JSON, from a parameter's name to the 16 numbers that take its node to the world's RAS.</description>
      <default>unknown</default>
    </string>
  </parameters>
</executable>
